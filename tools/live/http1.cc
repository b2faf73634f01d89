// HTTP/1.1: one request at a time, and a watch as a chunked response.

#include <http_parser.h>

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "tools/live/http.h"

namespace tenure::live {
namespace {

class Http1Codec final : public HttpCodec {
 public:
  Http1Codec() { Reset(); }

  void Receive(std::string_view bytes) override {
    finished_ |= input_.size() > kMostBodyBytes;
    if (!finished_) input_ += bytes;
  }

  std::optional<Incoming> Next() override {
    if (answering_ || finished_ || input_.empty()) return std::nullopt;
    input_.erase(0, http_parser_execute(&parser_, &callbacks_, input_.data(),
                                        input_.size()));
    if (answering_) {
      Incoming whole = std::move(incoming_);
      whole.stream = ++stream_;
      Reset();
      return whole;
    }
    if (const http_errno error = HTTP_PARSER_ERRNO(&parser_); error != HPE_OK) {
      keep_alive_ = false;
      Respond(stream_, {.status = http::kBadRequest,
                        .body = model::Failure(http::kBadRequest,
                                               http_errno_description(error))
                                    .body});
    }
    return std::nullopt;
  }

  void Respond(StreamId stream, const Response& response) override {
    absl::StrAppend(&output_, "HTTP/1.1 ", response.status, " ",
                    http_status_str(static_cast<http_status>(response.status)),
                    "\r\nContent-Type: ", response.content_type, "\r\n",
                    keep_alive_ ? "" : "Connection: close\r\n");
    if (response.retry_after.count() > 0) {
      absl::StrAppend(&output_, "Retry-After: ", response.retry_after.count(),
                      "\r\n");
    }
    if (response.streams) {
      output_ += "Transfer-Encoding: chunked\r\n\r\n";
      return Append(stream, response.body, false);
    }
    absl::StrAppend(&output_, "Content-Length: ", response.body.size(),
                    "\r\n\r\n", head_only_ ? "" : response.body);
    EndResponse();
  }

  void Append(StreamId /*stream*/, std::string_view bytes, bool last) override {
    if (!bytes.empty()) {
      absl::StrAppend(&output_, absl::Hex(bytes.size()), "\r\n",
                      std::string(bytes), "\r\n");
    }
    if (!last) return;
    output_ += "0\r\n\r\n";
    EndResponse();
  }

  void Abort(StreamId /*stream*/) override { finished_ = true; }
  std::string TakeOutput() override { return std::exchange(output_, {}); }
  bool finished() const override { return finished_; }

 private:
  static Http1Codec& Of(http_parser* parser) {
    return *static_cast<Http1Codec*>(parser->data);
  }

  void Reset() {
    http_parser_init(&parser_, HTTP_REQUEST);
    parser_.data = this;
    incoming_ = {};
  }

  void EndResponse() {
    answering_ = false;
    finished_ |= !keep_alive_;
  }

  // The parser hands over names and values in pieces.
  void EndHeader() {
    if (!std::exchange(in_value_, false)) return;
    absl::AsciiStrToLower(&name_);
    if (name_ == "expect") output_ += "HTTP/1.1 100 Continue\r\n\r\n";
    incoming_.SetHeader(name_, value_);
    name_.clear();
    value_.clear();
  }

  static http_parser_settings Callbacks() {
    http_parser_settings on{};
    on.on_url = [](http_parser* parser, const char* at, size_t size) {
      Of(parser).incoming_.request.target.append(at, size);
      return 0;
    };
    on.on_header_field = [](http_parser* parser, const char* at, size_t size) {
      Of(parser).EndHeader();
      Of(parser).name_.append(at, size);
      return 0;
    };
    on.on_header_value = [](http_parser* parser, const char* at, size_t size) {
      Of(parser).in_value_ = true;
      Of(parser).value_.append(at, size);
      return 0;
    };
    on.on_headers_complete = [](http_parser* parser) {
      Of(parser).EndHeader();
      return 0;
    };
    on.on_body = [](http_parser* parser, const char* at, size_t size) {
      Of(parser).incoming_.AddToBody({at, size});
      return 0;
    };
    on.on_message_complete = [](http_parser* parser) {
      Of(parser).EndRequest();
      return 0;
    };
    return on;
  }

  void EndRequest() {
    EndHeader();
    const auto method = static_cast<http_method>(parser_.method);
    incoming_.request.method = http_method_str(method);
    head_only_ = method == HTTP_HEAD;
    keep_alive_ = http_should_keep_alive(&parser_) != 0;
    answering_ = true;
    // A request sent behind this one waits for its response.
    http_parser_pause(&parser_, 1);
  }

  const http_parser_settings callbacks_ = Callbacks();
  http_parser parser_{};
  std::string input_;
  std::string output_;
  Incoming incoming_;
  std::string name_;
  std::string value_;
  StreamId stream_ = 0;
  bool in_value_ = false;
  bool answering_ = false;
  bool head_only_ = false;
  bool keep_alive_ = true;
  bool finished_ = false;
};

}  // namespace

std::unique_ptr<HttpCodec> NewHttp1Codec() {
  return std::make_unique<Http1Codec>();
}

}  // namespace tenure::live
