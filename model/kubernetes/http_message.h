// Requests and responses, and the Status objects that report a failure.

#ifndef TENURE_MODEL_KUBERNETES_HTTP_MESSAGE_H_
#define TENURE_MODEL_KUBERNETES_HTTP_MESSAGE_H_

#include <optional>
#include <string>

#include "lib/protocol.h"

namespace tenure::model {

inline constexpr int kNotAcceptable = 406;
inline constexpr int kTooLarge = 413;
inline constexpr int kUnsupportedMediaType = 415;
inline constexpr int kGatewayTimeout = 504;
inline constexpr int kInsufficientStorage = 507;

struct HttpRequest {
  std::string method;
  // The path and the query.
  std::string target;
  std::string content_type;
  std::string accept;
  std::string body;

  std::string media_type() const {
    return content_type.substr(0, content_type.find(';'));
  }
};

struct HttpResponse {
  int status = http::kOk;
  // JSON; for a watch, one event a line.
  std::string body;
  // What the fake server lacks, if a real one may have answered otherwise.
  std::string shortfall;
};

// Nothing, if the request can go on.
using Refusal = std::optional<HttpResponse>;

// A Status object. The reason defaults to the usual one for `status`.
HttpResponse Failure(int status, const std::string& message,
                     const char* reason = nullptr);
// The same, where the fault is the fake server's.
HttpResponse NotServed(int status, const std::string& shortfall);
HttpResponse Success();

// The line that ends a watch.
std::string ErrorEvent(int status);

}  // namespace tenure::model

#endif  // TENURE_MODEL_KUBERNETES_HTTP_MESSAGE_H_
