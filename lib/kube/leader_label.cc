#include "lib/kube/leader_label.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "lib/kube/json.h"
#include "lib/os/status_macros.h"

namespace tenure::kube {
namespace {

// A label's value, or its key without the prefix.
bool IsLabelName(const std::string& text) {
  constexpr size_t kMaxLength = 63;
  return !text.empty() && text.size() <= kMaxLength &&
         absl::ascii_isalnum(text.front()) &&
         absl::ascii_isalnum(text.back()) &&
         std::ranges::all_of(text, [](char c) {
           return absl::ascii_isalnum(c) || c == '-' || c == '_' || c == '.';
         });
}

bool IsLabelKey(const std::string& text) {
  const size_t slash = text.find('/');
  if (slash == std::string::npos) return IsLabelName(text);
  return IsObjectName(text.substr(0, slash)) &&
         IsLabelName(text.substr(slash + 1));
}

}  // namespace

absl::StatusOr<LeaderLabel> LeaderLabel::Parse(const std::string& text,
                                               LeaseName pod) {
  std::pair<std::string, std::string> parts =
      absl::StrSplit(text, absl::MaxSplits('=', 1));
  if (!IsLabelKey(parts.first) || !IsLabelName(parts.second)) {
    return absl::InvalidArgumentError(absl::StrCat(
        "the leader's label \"", absl::Utf8SafeCHexEscape(text),
        "\" is not [PREFIX/]KEY=VALUE, with a key and a value of 1 to 63 "
        "letters, digits, and inner hyphens, underscores and dots, and a "
        "prefix that is a domain name in lower case"));
  }
  return LeaderLabel(std::move(parts.first), std::move(parts.second),
                     std::move(pod));
}

LeaderLabel::LeaderLabel(std::string key, std::string value, LeaseName pod)
    : key_(std::move(key)), value_(std::move(value)), pod_(std::move(pod)) {}

absl::Status LeaderLabel::Take(ApiClient& client,
                               const std::function<bool()>& still_leads) const {
  TENURE_ASSIGN_OR_RETURN(const std::vector<Bearer> bearers, Bearers(client));
  const auto patch = [&](const Bearer& pod, Change change) {
    if (still_leads()) return Patch(client, pod, change);
    return absl::AbortedError("the term ended before the label was moved");
  };
  bool has_label = false;
  for (const Bearer& bearer : bearers) {
    if (bearer.name == pod_.name) {
      has_label = true;
    } else {
      TENURE_RETURN_IF_ERROR(patch(bearer, Change::kRemove));
    }
  }
  return has_label ? absl::OkStatus() : patch({pod_.name}, Change::kAdd);
}

absl::Status LeaderLabel::Drop(ApiClient& client) const {
  TENURE_ASSIGN_OR_RETURN(const std::vector<Bearer> bearers, Bearers(client));
  const auto own = std::ranges::find(bearers, pod_.name, &Bearer::name);
  if (own == bearers.end()) return Patch(client, {pod_.name}, Change::kDryRun);
  return Patch(client, *own, Change::kRemove);
}

absl::StatusOr<std::vector<LeaderLabel::Bearer>> LeaderLabel::Bearers(
    ApiClient& client) const {
  // What Parse accepts needs no escaping in a query.
  const absl::StatusOr<std::string> body =
      client.Call({.path = absl::StrCat(PodsPath(), "?labelSelector=", key_,
                                        "%3D", value_)});
  if (!body.ok()) return Explain("list the pods with the label", body.status());
  const Json list = ParseObject(*body).value_or(Json());
  if (TextMember(list, "kind") != "PodList") {
    return Explain("list the pods with the label",
                   absl::UnavailableError("the reply is not a PodList"));
  }
  std::vector<Bearer> bearers;
  for (const Json& pod : Member(list, "items")) {
    const Json& metadata = Member(pod, "metadata");
    // The name goes into a URL.
    if (std::string name = TextMember(metadata, "name"); IsObjectName(name)) {
      bearers.push_back(
          {std::move(name), TextMember(metadata, "resourceVersion")});
    }
  }
  return bearers;
}

absl::Status LeaderLabel::Patch(ApiClient& client, const Bearer& pod,
                                Change change) const {
  Json patch;
  // A dry run removes it too, so that it is harmless if a proxy drops the
  // query.
  patch["metadata"]["labels"][key_] =
      change == Change::kAdd ? Json(value_) : Json();
  // A removal that is long on its way must not strike a later leader's label.
  if (!pod.version.empty()) patch["metadata"]["resourceVersion"] = pod.version;
  const std::string path =
      absl::StrCat(PodsPath(), "/", pod.name,
                   change == Change::kDryRun ? "?dryRun=All" : "");
  const absl::Status status =
      client.Call({"PATCH", path, Print(patch), "application/merge-patch+json"})
          .status();
  const bool removes = change == Change::kRemove;
  if (status.ok() || (removes && absl::IsNotFound(status))) {
    return absl::OkStatus();
  }
  return Explain(absl::StrCat(removes ? "take from" : "give", " the pod ",
                              pod_.space, "/", pod.name, " the label"),
                 status);
}

absl::Status LeaderLabel::Explain(const std::string& action,
                                  const absl::Status& cause) const {
  std::string text = absl::StrCat("cannot ", action, " ", key_, "=", value_,
                                  ": ", cause.message());
  if (absl::IsPermissionDenied(cause)) {
    absl::StrAppend(&text, ". Bind a Role in namespace ", pod_.space,
                    " that allows list and patch on pods");
  } else if (absl::IsNotFound(cause)) {
    absl::StrAppend(&text,
                    ". Name this process's pod in $POD_NAME, or with the pod "
                    "setting (--pod) as NAMESPACE/NAME");
  }
  return {cause.code(), text};
}

std::string LeaderLabel::PodsPath() const {
  return absl::StrCat("/api/v1/namespaces/", pod_.space, "/pods");
}

}  // namespace tenure::kube
