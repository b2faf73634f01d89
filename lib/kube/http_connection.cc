#include "lib/kube/http_connection.h"

#include <curl/curl.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <string_view>
#include <utility>

#include "absl/strings/str_cat.h"
#include "lib/os/posix.h"

namespace tenure::kube {
namespace {

CURLM* NewMulti() {
  [[maybe_unused]] static const CURLcode once =
      curl_global_init(CURL_GLOBAL_DEFAULT);
  return curl_multi_init();
}

// A socket that a child process inherited would stay open after we close it.
curl_socket_t OpenSocket(void* /*data*/, curlsocktype /*purpose*/,
                         curl_sockaddr* address) {
  return socket(address->family, address->socktype | SOCK_CLOEXEC,
                address->protocol);
}

}  // namespace

class HttpConnection::Transfer {
 public:
  Transfer(HttpConnection& connection, RequestId id, bool stream)
      : connection_(connection), id_(id), stream_(stream) {}
  Transfer(const Transfer&) = delete;
  Transfer& operator=(const Transfer&) = delete;
  ~Transfer() {
    curl_multi_remove_handle(connection_.multi_, easy_);
    curl_easy_cleanup(easy_);
    curl_slist_free_all(headers_);
    curl_slist_free_all(connect_to_);
  }

  RequestId id() const { return id_; }

  // Returns why it could not start, or CURLE_OK.
  CURLcode Start(const HttpRequest& request, const Credentials& credentials) {
    SetTransport();
    if (connection_.url_.proxy.tls) SetProxySecurity(credentials);
    // As in client-go, credentials never travel in the clear.
    if (connection_.url_.tls) SetSecurity(credentials);
    Set(CURLOPT_URL, (connection_.url_.base + request.path).c_str());
    Set(CURLOPT_CUSTOMREQUEST, request.method.c_str());
    AddHeader("Accept: application/json");
    if (!request.body.empty()) {
      AddHeader("Content-Type: " + request.content_type);
      AddHeader("Expect:");
      Set(CURLOPT_POSTFIELDSIZE, static_cast<long>(request.body.size()));
      Set(CURLOPT_COPYPOSTFIELDS, request.body.c_str());
    }
    Set(CURLOPT_HTTPHEADER, headers_);
    if (refused_ != CURLE_OK) return refused_;
    return curl_multi_add_handle(connection_.multi_, easy_) == CURLM_OK
               ? CURLE_OK
               : CURLE_FAILED_INIT;
  }

  HttpEvent Finish(CURLcode code) {
    HttpEvent event{.id = id_, .status = Status(), .body = std::move(body_)};
    curl_off_t seconds = 0;
    curl_easy_getinfo(easy_, CURLINFO_RETRY_AFTER, &seconds);
    event.retry_after = std::chrono::seconds(std::clamp<curl_off_t>(
        seconds, 0, std::chrono::hours(24) / std::chrono::seconds(1)));
    if (too_big_) {
      event.error = absl::DataLossError("the reply is larger than 4 MiB");
    } else if (code != CURLE_OK) {
      const char* text = error_[0] ? error_.data() : curl_easy_strerror(code);
      event.error = code == CURLE_PEER_FAILED_VERIFICATION ||
                            code == CURLE_SSL_CERTPROBLEM ||
                            code == CURLE_SSL_CACERT_BADFILE
                        ? absl::FailedPreconditionError(text)
                        : absl::UnavailableError(text);
    }
    return event;
  }

 private:
  // A setting that libcurl refuses fails the request: it may be the one that
  // makes it safe.
  template <typename Value>
  void Set(CURLoption option, Value value) {
    const CURLcode code = curl_easy_setopt(easy_, option, value);
    if (refused_ == CURLE_OK) refused_ = code;
  }

  void SetPem(CURLoption option, const std::string& pem) {
    if (pem.empty()) return;
    curl_blob blob{const_cast<char*>(pem.data()), pem.size(), CURL_BLOB_COPY};
    Set(option, &blob);
  }

  void AddHeader(const std::string& line) {
    headers_ = curl_slist_append(headers_, line.c_str());
  }

  void SetTransport() {
    Set(CURLOPT_PRIVATE, this);
    Set(CURLOPT_WRITEDATA, this);
    Set(CURLOPT_WRITEFUNCTION, &Transfer::OnData);
    Set(CURLOPT_OPENSOCKETFUNCTION, &OpenSocket);
    Set(CURLOPT_ERRORBUFFER, error_.data());
    Set(CURLOPT_USERAGENT, "tenure");
    Set(CURLOPT_NOSIGNAL, 1L);
#if CURL_AT_LEAST_VERSION(7, 87, 0)
    // Or else cancelling a request waits for its name lookup to end.
    Set(CURLOPT_QUICK_EXIT, 1L);
#endif
    // Both are set even when empty, or libcurl would read the environment.
    Set(CURLOPT_PROXY, connection_.url_.proxy.url.c_str());
    Set(CURLOPT_NOPROXY, "");
    // As in client-go. The default also offers Kerberos.
    Set(CURLOPT_SOCKS5_AUTH, CURLAUTH_BASIC);
  }

  // client-go meets a proxy with the cluster's TLS settings. The system's
  // authorities are trusted as well: the proxy only carries the connection.
  void SetProxySecurity(const Credentials& credentials) {
    if (connection_.cluster_.insecure) {
      Set(CURLOPT_PROXY_SSL_VERIFYPEER, 0L);
      Set(CURLOPT_PROXY_SSL_VERIFYHOST, 0L);
    }
    if (!credentials.authority.empty()) {
      SetPem(CURLOPT_PROXY_CAINFO_BLOB,
             absl::StrCat(credentials.authority, "\n",
                          connection_.url_.proxy.system_authorities));
    }
    SetPem(CURLOPT_PROXY_SSLCERT_BLOB, credentials.certificate);
    SetPem(CURLOPT_PROXY_SSLKEY_BLOB, credentials.key);
  }

  void SetSecurity(const Credentials& credentials) {
    // A libcurl without HTTP/2 refuses this, and HTTP/1.1 then serves.
    curl_easy_setopt(easy_, CURLOPT_HTTP_VERSION, long{CURL_HTTP_VERSION_2TLS});
    // Wait for a handshake under way, and do not start a second.
    Set(CURLOPT_PIPEWAIT, 1L);
    Set(CURLOPT_SSLVERSION, long{CURL_SSLVERSION_TLSv1_2});
    if (connection_.cluster_.insecure) {
      Set(CURLOPT_SSL_VERIFYPEER, 0L);
      Set(CURLOPT_SSL_VERIFYHOST, 0L);
    }
    if (!credentials.authority.empty()) {
      // The cluster's authority replaces the system's, and does not join them.
      Set(CURLOPT_CAINFO, static_cast<char*>(nullptr));
      curl_easy_setopt(easy_, CURLOPT_CAPATH, static_cast<char*>(nullptr));
    }
    SetPem(CURLOPT_CAINFO_BLOB, credentials.authority);
    SetPem(CURLOPT_SSLCERT_BLOB, credentials.certificate);
    SetPem(CURLOPT_SSLKEY_BLOB, credentials.key);
    if (!credentials.token.empty()) {
      AddHeader("Authorization: Bearer " + credentials.token);
    }
    if (const std::string& address = connection_.url_.address;
        !address.empty()) {
      connect_to_ = curl_slist_append(nullptr, ("::" + address).c_str());
      Set(CURLOPT_CONNECT_TO, connect_to_);
      AddHeader("Host: " + address);
    }
  }

  int Status() const {
    long status = 0;
    curl_easy_getinfo(easy_, CURLINFO_RESPONSE_CODE, &status);
    return static_cast<int>(status);
  }

  static size_t OnData(char* data, size_t size, size_t count, void* self) {
    return static_cast<Transfer*>(self)->Take({data, size * count})
               ? size * count
               : 0;
  }

  bool Take(std::string_view data) {
    if (stream_ && Status() == http::kOk) {
      for (size_t end = 0; (end = data.find('\n')) != std::string_view::npos;
           data.remove_prefix(end + 1)) {
        body_.append(data.substr(0, end));
        if (body_.empty()) continue;
        connection_.events_.push_back(
            {.id = id_, .last = false, .body = std::exchange(body_, {})});
      }
    }
    too_big_ = body_.size() + data.size() > kMaxBodyBytes;
    if (!too_big_) body_.append(data);
    return !too_big_;
  }

  HttpConnection& connection_;
  const RequestId id_;
  const bool stream_;
  CURL* const easy_ = curl_easy_init();
  curl_slist* headers_ = nullptr;
  curl_slist* connect_to_ = nullptr;
  CURLcode refused_ = CURLE_OK;
  std::array<char, CURL_ERROR_SIZE> error_{};
  std::string body_;
  bool too_big_ = false;
};

HttpConnection::HttpConnection(const Cluster& cluster, const ServerUrl& url)
    : cluster_(cluster), url_(url), multi_(NewMulti()) {
  curl_multi_setopt(multi_, CURLMOPT_PIPELINING, long{CURLPIPE_MULTIPLEX});
  curl_multi_setopt(multi_, CURLMOPT_SOCKETFUNCTION, &OnSocket);
  curl_multi_setopt(multi_, CURLMOPT_SOCKETDATA, this);
  curl_multi_setopt(multi_, CURLMOPT_TIMERFUNCTION, &OnTimer);
  curl_multi_setopt(multi_, CURLMOPT_TIMERDATA, this);
}

HttpConnection::~HttpConnection() {
  transfers_.clear();
  curl_multi_cleanup(multi_);
}

void HttpConnection::Send(RequestId id, const HttpRequest& request,
                          const Credentials& credentials) {
  auto transfer = std::make_unique<Transfer>(*this, id, request.stream);
  if (const CURLcode code = transfer->Start(request, credentials)) {
    events_.push_back(transfer->Finish(code));
  } else {
    transfers_[id] = std::move(transfer);
  }
}

void HttpConnection::Cancel(RequestId id) { transfers_.erase(id); }

MonoTime HttpConnection::PrepareToPoll(std::vector<pollfd>& fds) const {
  for (const auto& [socket, events] : sockets_) fds.push_back({socket, events});
  return events_.empty() ? timer_ : MonoTime();
}

std::vector<HttpEvent> HttpConnection::Advance(const std::vector<pollfd>& fds) {
  int count = 0;
  for (const pollfd& fd : fds) {
    if (fd.revents == 0 || !sockets_.contains(fd.fd)) continue;
    const int ready = (fd.revents & ~POLLOUT ? CURL_CSELECT_IN : 0) |
                      (fd.revents & POLLOUT ? CURL_CSELECT_OUT : 0);
    curl_multi_socket_action(multi_, fd.fd, ready, &count);
  }
  if (os::MonoNow() >= timer_) {
    timer_ = kNever;
    curl_multi_socket_action(multi_, CURL_SOCKET_TIMEOUT, 0, &count);
    // libcurl does not announce a time twice, and its clock ignores suspend, so
    // a timer that fired early for it would be lost.
    long milliseconds = -1;
    curl_multi_timeout(multi_, &milliseconds);
    OnTimer(multi_, milliseconds, this);
  }
  while (const CURLMsg* message = curl_multi_info_read(multi_, &count)) {
    Transfer* transfer = nullptr;
    curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &transfer);
    events_.push_back(transfer->Finish(message->data.result));
    transfers_.erase(transfer->id());
  }
  return std::exchange(events_, {});
}

int HttpConnection::OnSocket(void* /*easy*/, int socket, int what, void* self,
                             void* /*data*/) {
  auto& sockets = static_cast<HttpConnection*>(self)->sockets_;
  if (what == CURL_POLL_REMOVE) {
    sockets.erase(socket);
  } else {
    sockets[socket] = static_cast<short>((what & CURL_POLL_IN ? POLLIN : 0) |
                                         (what & CURL_POLL_OUT ? POLLOUT : 0));
  }
  return 0;
}

int HttpConnection::OnTimer(void* /*multi*/, long milliseconds, void* self) {
  static_cast<HttpConnection*>(self)->timer_ =
      milliseconds < 0
          ? kNever
          : os::MonoNow() + std::chrono::milliseconds(milliseconds);
  return 0;
}

}  // namespace tenure::kube
