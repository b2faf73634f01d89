// The server's side of HTTP, as bytes in and bytes out.

#ifndef TENURE_MODEL_KUBERNETES_HTTP_H_
#define TENURE_MODEL_KUBERNETES_HTTP_H_

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "model/kubernetes/http_message.h"

namespace tenure::model {

inline constexpr size_t kMaxBodyBytes = size_t{1} << 20;
// What may wait for a client that does not read, or that a fault cut off.
inline constexpr size_t kMaxUnsentBytes = size_t{8} << 20;

// One request and its response.
using StreamId = int32_t;

struct Incoming {
  enum class Kind : uint8_t { kRequest, kTooLarge, kCancellation };

  Kind kind = Kind::kRequest;
  StreamId stream = 0;
  HttpRequest request;
  std::string authorization;
};

struct Response {
  int status = http::kOk;
  std::string body;
  // The body goes on, through HttpCodec::Append.
  bool streams = false;
  std::chrono::seconds retry_after{0};
  const char* content_type = "application/json";
};

// A stream that the client has cancelled takes no more output, and says
// nothing.
class HttpCodec {
 public:
  virtual ~HttpCodec() = default;

  virtual void Receive(std::string_view bytes) = 0;
  virtual std::optional<Incoming> Next() = 0;

  virtual void Respond(StreamId stream, const Response& response) = 0;
  virtual void Append(StreamId stream, std::string_view bytes, bool last) = 0;
  // Fails the request with no response.
  virtual void Abort(StreamId stream) = 0;
  // Abort has ended the whole connection, or still could.
  virtual bool may_reset() const = 0;

  virtual std::string TakeOutput() = 0;
  // The connection is to be closed once the output is sent.
  virtual bool finished() const = 0;
};

std::unique_ptr<HttpCodec> NewHttp1Codec();
std::unique_ptr<HttpCodec> NewHttp2Codec();

}  // namespace tenure::model

#endif  // TENURE_MODEL_KUBERNETES_HTTP_H_
