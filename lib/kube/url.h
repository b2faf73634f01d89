// Owns a handle of libcurl's URL parser.

#ifndef TENURE_LIB_KUBE_URL_H_
#define TENURE_LIB_KUBE_URL_H_

#include <curl/curl.h>

#include <memory>
#include <string>

namespace tenure::kube {

class Url {
 public:
  CURLUcode Set(CURLUPart part, const std::string& text, unsigned flags = 0) {
    return curl_url_set(handle_.get(), part, text.c_str(), flags);
  }

  // Empty if it has no such part.
  std::string Get(CURLUPart part, unsigned flags = 0) const {
    char* text = nullptr;
    if (curl_url_get(handle_.get(), part, &text, flags) != CURLUE_OK) return "";
    std::string copy = text;
    curl_free(text);
    return copy;
  }

 private:
  std::unique_ptr<CURLU, decltype(&curl_url_cleanup)> handle_{curl_url(),
                                                              curl_url_cleanup};
};

}  // namespace tenure::kube

#endif  // TENURE_LIB_KUBE_URL_H_
