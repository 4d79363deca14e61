#include "server/auth/fetch.h"

#include <cstddef>

#include "absl/strings/str_cat.h"
#include "server/base/attempt.h"
#include "server/base/file.h"
#include "server/base/loopback.h"
#include "server/base/text.h"
#include "server/remote/curl.h"

namespace erun::status {
namespace {

constexpr absl::Duration kTimeout = absl::Seconds(5);
constexpr curl_off_t kMaxBytes = 1 << 20;

size_t Append(char* data, size_t, size_t size, void* body) {
  static_cast<std::string*>(body)->append(data, size);
  return size;
}

}  // namespace

bool IsTrustworthyUrl(const std::string& url) {
  const std::string scheme =
      UrlPart(url, CURLUPART_SCHEME, CURLU_DISALLOW_USER);
  return scheme == "https" || (scheme == "http" && IsLoopback(UrlHost(url)));
}

absl::StatusOr<std::string> Fetch(const std::string& url,
                                  const std::string& account_folder) {
  const auto failure = [&url](const auto&... cause) {
    return absl::UnavailableError(
        absl::StrCat("cannot fetch ", url, ": ", cause...));
  };
  if (!IsTrustworthyUrl(url)) return failure("it is not https");
  const Curl owner = NewRequest(url, kTimeout);
  CURL* curl = owner.get();
  std::string body;
  curl_easy_setopt(curl, CURLOPT_MAXFILESIZE_LARGE, kMaxBytes);
  curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, Append);
  curl_easy_setopt(curl, CURLOPT_WRITEDATA, &body);
  if (!account_folder.empty()) {
    // Read each time, since the kubelet replaces it.
    const auto token =
        Attempt([&] { return ReadFile(account_folder + "/token"); });
    if (!token.ok()) return failure(token.status().message());
    if (!*token) return failure(account_folder, "/token is missing");
    curl_easy_setopt(curl, CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
    curl_easy_setopt(curl, CURLOPT_XOAUTH2_BEARER,
                     std::string(Trim(**token)).c_str());
    curl_easy_setopt(curl, CURLOPT_CAINFO,
                     (account_folder + "/ca.crt").c_str());
    curl_easy_setopt(curl, CURLOPT_CAPATH, nullptr);
  }
  if (const CURLcode code = curl_easy_perform(curl); code != CURLE_OK) {
    return failure(curl_easy_strerror(code));
  }
  long status = 0;
  curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
  if ((status == 401 || status == 403) && account_folder.empty()) {
    return failure(
        "HTTP status ", status,
        "; a Kubernetes cluster needs --issuer-keys or --issuer-account");
  }
  if (status != 200) return failure("HTTP status ", status);
  return body;
}

}  // namespace erun::status
