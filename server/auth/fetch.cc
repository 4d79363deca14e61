#include "server/auth/fetch.h"

#include <curl/curl.h>

#include <cstddef>
#include <cstdlib>
#include <memory>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "server/base/attempt.h"
#include "server/base/file.h"
#include "server/base/loopback.h"
#include "server/base/text.h"
#include "server/base/variable.h"
#include "server/base/version.h"

namespace erun::status {
namespace {

constexpr long kTimeoutSeconds = 5;
constexpr curl_off_t kMaxBytes = 1 << 20;

// Returns a part of a URL as libcurl will read it, or "".
std::string UrlPart(const std::string& url, CURLUPart part) {
  const std::unique_ptr<CURLU, decltype(&curl_url_cleanup)> parsed(
      curl_url(), curl_url_cleanup);
  char* text = nullptr;
  if (curl_url_set(parsed.get(), CURLUPART_URL, url.c_str(),
                   CURLU_DISALLOW_USER) != CURLUE_OK ||
      curl_url_get(parsed.get(), part, &text, 0) != CURLUE_OK) {
    return "";
  }
  std::string result = text;
  curl_free(text);
  return result;
}

bool IsOnLoopback(const std::string& url) {
  const std::string host = UrlPart(url, CURLUPART_HOST);
  return IsLoopback(absl::StripSuffix(absl::StripPrefix(host, "["), "]"));
}

size_t Append(char* data, size_t, size_t size, void* body) {
  static_cast<std::string*>(body)->append(data, size);
  return size;
}

}  // namespace

bool IsTrustworthyUrl(const std::string& url) {
  const std::string scheme = UrlPart(url, CURLUPART_SCHEME);
  return scheme == "https" || (scheme == "http" && IsOnLoopback(url));
}

absl::StatusOr<std::string> Fetch(const std::string& url,
                                  const std::string& account_folder) {
  const auto failure = [&url](const auto&... cause) {
    return absl::UnavailableError(
        absl::StrCat("cannot fetch ", url, ": ", cause...));
  };
  if (!IsTrustworthyUrl(url)) return failure("it is not https");
  const std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> owner(
      curl_easy_init(), curl_easy_cleanup);
  CURL* curl = owner.get();
  const std::string agent = absl::StrCat("erun-status/", kVersion);
  std::string body;
  curl_easy_setopt(curl, CURLOPT_URL, url.c_str());
  curl_easy_setopt(curl, CURLOPT_USERAGENT, agent.c_str());
  curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(curl, CURLOPT_TIMEOUT, kTimeoutSeconds);
  curl_easy_setopt(curl, CURLOPT_MAXFILESIZE_LARGE, kMaxBytes);
  curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, Append);
  curl_easy_setopt(curl, CURLOPT_WRITEDATA, &body);
  // A proxy's loopback is not ours.
  if (IsOnLoopback(url)) curl_easy_setopt(curl, CURLOPT_PROXY, "");
  if (const auto file = Variable("SSL_CERT_FILE"); !file.empty()) {
    curl_easy_setopt(curl, CURLOPT_CAINFO, std::string(file).c_str());
  }
  if (const auto folder = Variable("SSL_CERT_DIR"); !folder.empty()) {
    curl_easy_setopt(curl, CURLOPT_CAPATH, std::string(folder).c_str());
  }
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
