// HTTP/1.1: one request at a time, and a watch as a chunked response.

#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>
#include <optional>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "model/kubernetes/http.h"

namespace tenure::model {
namespace {

namespace beast = boost::beast::http;

// Far more than any client's token needs.
constexpr uint32_t kMaxHeaderBytes = 64 << 10;

class Http1Codec final : public HttpCodec {
 public:
  void Receive(std::string_view bytes) override {
    finished_ |= input_.size() > kMaxBodyBytes;
    if (!finished_) input_ += bytes;
  }

  // A request sent behind another waits for that one's response.
  std::optional<Incoming> Next() override {
    // RFC 9112 allows empty lines before a request.
    if (!parser_) input_.erase(0, input_.find_first_not_of("\r\n"));
    if (answering_ || finished_ || input_.empty()) return std::nullopt;
    const boost::beast::error_code error = Parse();
    if (error == beast::error::need_more || (!error && !parser_->is_done())) {
      return std::nullopt;
    }
    answering_ = unanswered_ = true;
    keep_alive_ = !error && parser_->keep_alive();
    if (error == beast::error::body_limit) {
      return Incoming{Incoming::Kind::kTooLarge};
    }
    if (error) {
      Respond(0, {http::kBadRequest,
                  Failure(http::kBadRequest, error.message()).body});
      return std::nullopt;
    }
    beast::request<beast::string_body> request = parser_->release();
    parser_.reset();
    head_only_ = request.method() == beast::verb::head;
    return Incoming{
        .request = {.method = std::string(request.method_string()),
                    .target = std::string(request.target()),
                    .content_type =
                        std::string(request[beast::field::content_type]),
                    .accept = std::string(request[beast::field::accept]),
                    .body = std::move(request.body())},
        .authorization = std::string(request[beast::field::authorization])};
  }

  void Respond(StreamId stream, const Response& response) override {
    unanswered_ = false;
    absl::StrAppend(
        &output_, "HTTP/1.1 ", response.status, " ",
        std::string(obsolete_reason(beast::int_to_status(response.status))),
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
  bool may_reset() const override { return unanswered_; }
  std::string TakeOutput() override { return std::exchange(output_, {}); }
  bool finished() const override { return finished_; }

 private:
  boost::beast::error_code Parse() {
    if (!parser_) {
      parser_.emplace().body_limit(kMaxBodyBytes);
      parser_->header_limit(kMaxHeaderBytes);
    }
    boost::beast::error_code error;
    while (!error && !input_.empty() && !parser_->is_done()) {
      const bool had_header = parser_->is_header_done();
      input_.erase(0, parser_->put(boost::asio::buffer(input_), error));
      if (!error && !had_header &&
          parser_->get().count(beast::field::expect) > 0) {
        output_ += "HTTP/1.1 100 Continue\r\n\r\n";
      }
    }
    return error;
  }

  void EndResponse() {
    answering_ = false;
    finished_ |= !keep_alive_;
  }

  std::optional<beast::request_parser<beast::string_body>> parser_;
  std::string input_;
  std::string output_;
  // From a request to the end of its response, and to the start.
  bool answering_ = false;
  bool unanswered_ = false;
  bool head_only_ = false;
  bool keep_alive_ = true;
  bool finished_ = false;
};

}  // namespace

std::unique_ptr<HttpCodec> NewHttp1Codec() {
  return std::make_unique<Http1Codec>();
}

}  // namespace tenure::model
