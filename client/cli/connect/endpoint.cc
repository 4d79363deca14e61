#include "client/cli/connect/endpoint.h"

#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "server/base/errors.h"
#include "server/base/loopback.h"
#include "server/base/text.h"
#include "server/base/variable.h"

namespace erun::status::cli {

absl::StatusOr<Access> ResolveEndpoint(const Remote& remote) {
  const std::string host = HostOf(remote.address);
  if (host.empty()) {
    return Error(
        ErrorCode::kInvalidArgument,
        "the server must be its gRPC HOST:PORT, such as 127.0.0.1:7410; got " +
            Quote(remote.address));
  }
  Endpoint endpoint = {.address = remote.address,
                       .loopback = IsLoopback(host),
                       .tls = remote.tls};

  absl::StatusOr<std::string> token =
      remote.token_file.empty()
          ? ParseToken("ERUN_STATUS_TOKEN", Variable("ERUN_STATUS_TOKEN"))
          : ReadToken({"--token-file", remote.token_file});
  if (!token.ok()) return token.status();
  if (!token->empty() && !endpoint.tls && !endpoint.loopback &&
      !remote.allow_cleartext_token) {
    return Error(ErrorCode::kInvalidArgument,
                 absl::StrCat("the token would go to ", remote.address,
                              " in clear: pass --tls, or "
                              "--allow-cleartext-token if the network is "
                              "trusted"));
  }

  if (endpoint.tls) {
    absl::StatusOr<std::string> authorities =
        ReadAuthorities({"--ca-file", remote.ca_file});
    if (!authorities.ok()) return authorities.status();
    endpoint.authorities = *std::move(authorities);
  }
  return Access{std::move(endpoint), *std::move(token)};
}

}  // namespace erun::status::cli
