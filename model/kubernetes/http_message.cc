#include "model/kubernetes/http_message.h"

#include <map>

#include "absl/strings/str_cat.h"
#include "lib/kube/json.h"

namespace tenure::model {
namespace {

const char* UsualReason(int status) {
  static const auto* const kReasons =
      new std::map<int, const char*>{{400, "BadRequest"},
                                     {401, "Unauthorized"},
                                     {403, "Forbidden"},
                                     {404, "NotFound"},
                                     {405, "MethodNotAllowed"},
                                     {406, "NotAcceptable"},
                                     {409, "Conflict"},
                                     {410, "Expired"},
                                     {415, "UnsupportedMediaType"},
                                     {422, "Invalid"},
                                     {429, "TooManyRequests"},
                                     {503, "ServiceUnavailable"},
                                     {504, "Timeout"}};
  const auto found = kReasons->find(status);
  return found == kReasons->end() ? nullptr : found->second;
}

}  // namespace

HttpResponse Failure(int status, const std::string& message,
                     const char* reason) {
  kube::Json body = {{"kind", "Status"},
                     {"apiVersion", "v1"},
                     {"metadata", kube::Json::object()},
                     {"status", "Failure"},
                     {"message", message},
                     {"code", status}};
  if (reason == nullptr) reason = UsualReason(status);
  if (reason != nullptr) body["reason"] = reason;
  return {status, kube::Print(body)};
}

HttpResponse NotServed(int status, const std::string& shortfall) {
  HttpResponse response = Failure(status, "Tenure's API server: " + shortfall);
  response.shortfall = shortfall;
  return response;
}

HttpResponse Success() {
  return {.body = R"({"kind":"Status","apiVersion":"v1","metadata":{},)"
                  R"("status":"Success"})"};
}

std::string ErrorEvent(int status) {
  return absl::StrCat(R"({"type":"ERROR","object":)",
                      Failure(status, "the watch cannot go on").body, "}\n");
}

}  // namespace tenure::model
