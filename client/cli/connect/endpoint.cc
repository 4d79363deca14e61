#include "client/cli/connect/endpoint.h"

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/statusor.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "server/base/attempt.h"
#include "server/base/errors.h"
#include "server/base/file.h"
#include "server/base/loopback.h"
#include "server/base/text.h"
#include "server/base/variable.h"

namespace erun::status::cli {
namespace {

constexpr size_t kMaxFileBytes = 1 << 20;

absl::Status Invalid(std::string_view message) {
  return Error(ErrorCode::kInvalidArgument, message);
}

// Reads a file or a pipe, as `--token-file <(command)` gives.
absl::StatusOr<std::string> Read(std::string_view what,
                                 const std::string& path) {
  const absl::StatusOr<std::string> bytes = Attempt([&] {
    return *ReadFile(path, {.max_bytes = kMaxFileBytes, .named_by_user = true});
  });
  if (!bytes.ok()) {
    return Invalid(absl::StrCat(what, ": ", bytes.status().message()));
  }
  return std::string(Trim(absl::StripPrefix(*bytes, "\ufeff")));
}

// Returns the HOST of HOST:PORT, or nothing if the address is not one.
std::string HostOf(std::string_view address) {
  const size_t colon = address.rfind(':');
  int port = 0;
  if (colon == std::string_view::npos ||
      !absl::SimpleAtoi(address.substr(colon + 1), &port) || port < 1 ||
      port > 65535) {
    return "";
  }
  std::string_view host = address.substr(0, colon);
  const bool bracketed = host.starts_with('[') && host.ends_with(']');
  if (bracketed) host = host.substr(1, host.size() - 2);
  const bool valid = std::ranges::all_of(host, [&](char c) {
    return absl::ascii_isalnum(c) || c == '.' || c == '-' || c == '_' ||
           (bracketed && c == ':');
  });
  return valid ? std::string(host) : "";
}

absl::StatusOr<std::string> ReadToken(const std::string& path) {
  absl::StatusOr<std::string> token =
      std::string(Trim(Variable("ERUN_STATUS_TOKEN")));
  if (!path.empty()) token = Read("--token-file", path);
  if (!token.ok()) return token;
  const std::string source =
      path.empty() ? "ERUN_STATUS_TOKEN" : "--token-file " + Quote(path);
  if (token->empty() && !path.empty()) return Invalid(source + " is empty");
  if (!std::ranges::all_of(*token, absl::ascii_isgraph)) {
    return Invalid(source + " must hold a token alone: one word of ASCII");
  }
  return token;
}

absl::StatusOr<std::string> ReadAuthorities(const std::string& ca_file) {
  const std::string_view what = ca_file.empty() ? "SSL_CERT_FILE" : "--ca-file";
  const std::string path =
      ca_file.empty() ? std::string(Trim(Variable("SSL_CERT_FILE"))) : ca_file;
  if (path.empty()) return "";
  absl::StatusOr<std::string> pem = Read(what, path);
  if (pem.ok() && !absl::StrContains(*pem, "CERTIFICATE-----")) {
    return Invalid(
        absl::StrCat(what, " ", Quote(path), " holds no PEM certificate"));
  }
  return pem;
}

}  // namespace

absl::StatusOr<Endpoint> ResolveEndpoint(const Remote& remote) {
  const std::string host = HostOf(remote.address);
  if (host.empty()) {
    return Invalid(
        "the server must be its gRPC HOST:PORT, such as 127.0.0.1:7410; got " +
        Quote(remote.address));
  }
  Endpoint endpoint = {.address = remote.address,
                       .loopback = IsLoopback(host),
                       .tls = remote.tls};

  absl::StatusOr<std::string> token = ReadToken(remote.token_file);
  if (!token.ok()) return token.status();
  endpoint.token = *std::move(token);
  if (!endpoint.token.empty() && !endpoint.tls && !endpoint.loopback &&
      !remote.allow_cleartext_token) {
    return Invalid(absl::StrCat(
        "the token would go to ", remote.address,
        " in clear: pass --tls, or --allow-cleartext-token if the network is "
        "trusted"));
  }

  if (endpoint.tls) {
    absl::StatusOr<std::string> authorities = ReadAuthorities(remote.ca_file);
    if (!authorities.ok()) return authorities.status();
    endpoint.authorities = *std::move(authorities);
  }
  return endpoint;
}

}  // namespace erun::status::cli
