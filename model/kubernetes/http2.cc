// HTTP/2, on nghttp2, which also answers pings.

#include <nghttp2/nghttp2.h>
#include <sys/types.h>

#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "model/kubernetes/http.h"

namespace tenure::model {
namespace {

// As kube-apiserver's Go library allows by default.
constexpr uint32_t kMaxStreams = 250;

std::string_view Text(const uint8_t* bytes, size_t size) {
  return {reinterpret_cast<const char*>(bytes), size};
}

// nghttp2 copies the text, and does not write to it.
nghttp2_nv Header(std::string_view name, std::string_view value) {
  const auto bytes = [](std::string_view text) {
    return reinterpret_cast<uint8_t*>(const_cast<char*>(text.data()));
  };
  return {bytes(name), bytes(value), name.size(), value.size(),
          NGHTTP2_NV_FLAG_NONE};
}

class Http2Codec final : public HttpCodec {
 public:
  Http2Codec() {
    nghttp2_session_callbacks* on = nullptr;
    nghttp2_session_callbacks_new(&on);
    nghttp2_session_callbacks_set_on_header_callback(on, OnHeader);
    nghttp2_session_callbacks_set_on_data_chunk_recv_callback(on, OnData);
    nghttp2_session_callbacks_set_on_frame_recv_callback(on, OnFrame);
    nghttp2_session_callbacks_set_on_stream_close_callback(on, OnClose);
    // nghttp2 limits resets by the real clock, and virtual time outruns that.
    nghttp2_option* option = nullptr;
    nghttp2_option_new(&option);
    nghttp2_option_set_stream_reset_rate_limit(option, UINT64_MAX, 0);
    nghttp2_session_server_new2(&session_, on, this, option);
    nghttp2_option_del(option);
    nghttp2_session_callbacks_del(on);
    const nghttp2_settings_entry limit = {
        NGHTTP2_SETTINGS_MAX_CONCURRENT_STREAMS, kMaxStreams};
    nghttp2_submit_settings(session_, NGHTTP2_FLAG_NONE, &limit, 1);
  }
  Http2Codec(const Http2Codec&) = delete;
  Http2Codec& operator=(const Http2Codec&) = delete;
  ~Http2Codec() override { nghttp2_session_del(session_); }

  void Receive(std::string_view bytes) override {
    if (broken_) return;
    broken_ = nghttp2_session_mem_recv(
                  session_, reinterpret_cast<const uint8_t*>(bytes.data()),
                  bytes.size()) < 0;
  }

  std::optional<Incoming> Next() override {
    if (arrived_.empty()) return std::nullopt;
    Incoming next = std::move(arrived_.front());
    arrived_.pop_front();
    return next;
  }

  void Respond(StreamId stream, const Response& response) override {
    if (!streams_.contains(stream)) return;
    const std::string status = std::to_string(response.status);
    const std::string wait = std::to_string(response.retry_after.count());
    std::vector<nghttp2_nv> headers = {
        Header(":status", status),
        Header("content-type", response.content_type)};
    if (response.retry_after.count() > 0) {
      headers.push_back(Header("retry-after", wait));
    }
    const nghttp2_data_provider body = {.read_callback = ReadBody};
    nghttp2_submit_response(session_, stream, headers.data(), headers.size(),
                            &body);
    Append(stream, response.body, !response.streams);
  }

  void Append(StreamId stream, std::string_view bytes, bool last) override {
    const auto found = streams_.find(stream);
    if (found == streams_.end()) return;
    if (found->second.unsent.size() > kMaxUnsentBytes) return Abort(stream);
    found->second.unsent += bytes;
    found->second.ended = last;
    nghttp2_session_resume_data(session_, stream);
  }

  // Not REFUSED_STREAM, which clients repeat without telling their caller.
  void Abort(StreamId stream) override {
    nghttp2_submit_rst_stream(session_, NGHTTP2_FLAG_NONE, stream,
                              NGHTTP2_INTERNAL_ERROR);
  }

  std::string TakeOutput() override {
    std::string output;
    while (!broken_) {
      const uint8_t* bytes = nullptr;
      const ssize_t size = nghttp2_session_mem_send(session_, &bytes);
      broken_ = size < 0;
      if (size <= 0) break;
      output += Text(bytes, size);
    }
    return output;
  }

  bool may_reset() const override { return false; }
  bool finished() const override {
    return broken_ || (nghttp2_session_want_read(session_) == 0 &&
                       nghttp2_session_want_write(session_) == 0);
  }

 private:
  struct Stream {
    Incoming incoming;
    std::string unsent;
    bool ended = false;
  };

  static Http2Codec& Of(void* self) { return *static_cast<Http2Codec*>(self); }

  static int OnHeader(nghttp2_session* /*session*/, const nghttp2_frame* frame,
                      const uint8_t* name, size_t name_size,
                      const uint8_t* value, size_t value_size,
                      uint8_t /*flags*/, void* self) {
    Incoming& incoming = Of(self).streams_[frame->hd.stream_id].incoming;
    const std::string_view key = Text(name, name_size);
    const std::string_view text = Text(value, value_size);
    if (key == ":method") incoming.request.method = text;
    if (key == ":path") incoming.request.target = text;
    if (key == "content-type") incoming.request.content_type = text;
    if (key == "accept") incoming.request.accept = text;
    if (key == "authorization") incoming.authorization = text;
    return 0;
  }

  static int OnData(nghttp2_session* /*session*/, uint8_t /*flags*/,
                    StreamId stream, const uint8_t* bytes, size_t size,
                    void* self) {
    Incoming& incoming = Of(self).streams_[stream].incoming;
    if (incoming.request.body.size() + size > kMaxBodyBytes) {
      incoming.kind = Incoming::Kind::kTooLarge;
    }
    if (incoming.kind == Incoming::Kind::kRequest) {
      incoming.request.body += Text(bytes, size);
    }
    return 0;
  }

  static int OnFrame(nghttp2_session* /*session*/, const nghttp2_frame* frame,
                     void* self) {
    const nghttp2_frame_hd& head = frame->hd;
    if ((head.type == NGHTTP2_HEADERS || head.type == NGHTTP2_DATA) &&
        (head.flags & NGHTTP2_FLAG_END_STREAM) != 0) {
      Incoming& whole = Of(self).streams_[head.stream_id].incoming;
      whole.stream = head.stream_id;
      Of(self).arrived_.push_back(std::exchange(whole, {}));
    }
    return 0;
  }

  static int OnClose(nghttp2_session* /*session*/, StreamId stream,
                     uint32_t /*error*/, void* self) {
    const auto closed = Of(self).streams_.extract(stream);
    if (closed && !closed.mapped().ended) {
      Of(self).arrived_.push_back({Incoming::Kind::kCancellation, stream});
    }
    return 0;
  }

  static ssize_t ReadBody(nghttp2_session* /*session*/, StreamId id,
                          uint8_t* buffer, size_t room, uint32_t* flags,
                          nghttp2_data_source* /*source*/, void* self) {
    Stream& stream = Of(self).streams_[id];
    if (stream.unsent.empty() && !stream.ended) return NGHTTP2_ERR_DEFERRED;
    const size_t size =
        stream.unsent.copy(reinterpret_cast<char*>(buffer), room);
    stream.unsent.erase(0, size);
    if (stream.unsent.empty() && stream.ended) *flags |= NGHTTP2_DATA_FLAG_EOF;
    return static_cast<ssize_t>(size);
  }

  nghttp2_session* session_ = nullptr;
  std::map<StreamId, Stream> streams_;
  std::deque<Incoming> arrived_;
  bool broken_ = false;
};

}  // namespace

std::unique_ptr<HttpCodec> NewHttp2Codec() {
  return std::make_unique<Http2Codec>();
}

}  // namespace tenure::model
