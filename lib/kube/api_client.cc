#include "lib/kube/api_client.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "lib/kube/lease_codec.h"
#include "lib/kube/proxy.h"
#include "lib/os/status_macros.h"

namespace tenure::kube {
namespace {

absl::StatusCode CodeOf(int status) {
  switch (status) {
    case http::kForbidden:
      return absl::StatusCode::kPermissionDenied;
    case http::kNotFound:
      return absl::StatusCode::kNotFound;
    case http::kConflict:
      return absl::StatusCode::kAborted;
    case http::kBadRequest:
    case http::kInvalid:
      return absl::StatusCode::kInvalidArgument;
    default:
      return absl::StatusCode::kUnavailable;
  }
}

}  // namespace

absl::StatusOr<std::unique_ptr<ApiClient>> ApiClient::Create(
    const ClusterConfig& config, Duration timeout) {
  TENURE_ASSIGN_OR_RETURN(ServerUrl url, RouteToServer(config));
  return std::unique_ptr<ApiClient>(
      new ApiClient(config, std::move(url), timeout));
}

ApiClient::ApiClient(const ClusterConfig& config, ServerUrl url,
                     Duration timeout)
    : cluster_(config.cluster),
      url_(std::move(url)),
      timeout_(timeout),
      credentials_(config) {}

absl::StatusOr<std::string> ApiClient::Call(const HttpRequest& request) {
  const MonoTime deadline = os::MonoNow() + timeout_;
  TENURE_RETURN_IF_ERROR(RefreshCredentials(deadline));
  HttpConnection connection(cluster_, url_);
  connection.Send(RequestId{1}, request, credentials_.current());
  while (true) {
    std::vector<pollfd> fds;
    const MonoTime wake_at = connection.PrepareToPoll(fds);
    TENURE_RETURN_IF_ERROR(Poll(fds, wake_at, deadline));
    std::vector<HttpEvent> events = connection.Advance(fds);
    if (!events.empty()) return Interpret(std::move(events.front()));
  }
}

absl::Status ApiClient::RefreshCredentials(MonoTime deadline) {
  if (std::exchange(credentials_refused_, false) || !credentials_.loaded() ||
      os::MonoNow() >= credentials_.current().refresh_at) {
    credentials_.Refresh();
  }
  while (credentials_.refreshing()) {
    std::vector<pollfd> fds = {{credentials_.fd(), POLLIN}};
    TENURE_RETURN_IF_ERROR(Poll(fds, kNever, deadline));
    if (fds.front().revents == 0) continue;
    const absl::Status status = credentials_.Finish();
    if (!credentials_.loaded()) return absl::UnavailableError(status.message());
  }
  return absl::OkStatus();
}

absl::Status ApiClient::Poll(std::vector<pollfd>& fds, MonoTime wake_at,
                             MonoTime deadline) const {
  fds.push_back({aborted_.fd(), POLLIN});
  poll(fds.data(), fds.size(), os::PollTimeout(std::min(wake_at, deadline)));
  if (fds.back().revents == 0 && os::MonoNow() < deadline) {
    return absl::OkStatus();
  }
  return absl::UnavailableError("the API server did not answer in time");
}

absl::StatusOr<std::string> ApiClient::Interpret(HttpEvent response) {
  if (!response.error.ok()) {
    return absl::UnavailableError(
        credentials_.FitForLog(std::string(response.error.message())));
  }
  if (response.status / 100 == 2) return std::move(response.body);
  credentials_refused_ = response.status == http::kUnauthorized;
  const ApiStatus status = DecodeStatus(response.body).value_or(ApiStatus());
  return absl::Status(
      CodeOf(response.status),
      absl::StrCat("HTTP ", response.status, status.message.empty() ? "" : " ",
                   credentials_.FitForLog(status.message)));
}

}  // namespace tenure::kube
