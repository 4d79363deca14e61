// Implements platform.h, which builds the server's sign-in settings (the
// Platform message) from its authentication flags.
#include "server/auth/platform.h"

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "server/auth/scopes.h"
#include "server/base/text.h"
#include "server/base/version.h"

namespace erun::status {
namespace {

constexpr std::string_view kNeedsProvider =
    "signing in needs a --trusted-issuer that is an OIDC URL";

absl::Status Invalid(std::string_view flag, std::string_view problem) {
  return absl::InvalidArgumentError(absl::StrCat(flag, ": ", problem));
}

// Parses a flag of the form `[ISSUER=]ID`, and returns the ID, or "" if the
// flag is unset. Removes all but that client's issuer from `issuers`.
absl::StatusOr<std::string> ClientId(std::string_view flag,
                                     const std::optional<std::string>& value,
                                     std::vector<std::string>& issuers) {
  if (!value) return "";
  if (issuers.empty()) return Invalid(flag, kNeedsProvider);
  const std::string choices = absl::StrJoin(issuers, ", ");
  std::string_view client = *value;
  if (absl::StrContains(client, "://") && absl::StrContains(client, '=')) {
    std::erase_if(issuers, [client](const std::string& issuer) {
      return !client.starts_with(issuer + '=');
    });
    client.remove_prefix(client.find('=') + 1);
  }
  if (issuers.size() != 1) {
    return Invalid(flag, "write ISSUER=ID, where ISSUER is one of " + choices);
  }
  if (Trim(client).empty()) return Invalid(flag, "the id is empty");
  return std::string(Trim(client));
}

// Returns the OAuth scopes to request at sign-in. The standard scopes provide a
// display name and a refresh token. The erun scopes are added only if the
// server reads permissions from the scope claim, because a provider that uses
// roles may reject a scope that it does not know.
std::string DefaultScopes(const AuthOptions& options) {
  const auto rules = ScopeRules::Parse(options.scope_claims, options.grants);
  return absl::StrCat("openid profile email offline_access",
                      rules.ok() && rules->TrustsRequestedScopes()
                          ? " erun:read erun:operate"
                          : "");
}

// Returns whether `word` has only the characters that RFC 6749, section 3.3,
// allows in a scope.
bool IsScope(std::string_view word) {
  return std::ranges::all_of(word, [](char c) {
    return absl::ascii_isgraph(c) && c != '"' && c != '\\';
  });
}

}  // namespace

absl::StatusOr<v1::Platform> DescribePlatform(
    const AuthOptions& options, const Authenticator& authenticator) {
  std::vector<std::string> issuers = authenticator.oidc_issuers();
  const auto board =
      ClientId("--board-client-id", options.board_client, issuers);
  if (!board.ok()) return board.status();
  const auto cli = ClientId("--cli-client-id", options.cli_client, issuers);
  if (!cli.ok()) return cli.status();

  v1::Platform platform;
  platform.set_version(kVersion);
  platform.set_audience(authenticator.audience());
  if (issuers.empty()) {
    if (options.board_scope) return Invalid("--board-scope", kNeedsProvider);
    return platform;
  }
  platform.set_issuer(issuers.front());
  platform.set_console_client_id(*board);
  platform.set_cli_client_id(*cli);
  const std::string words =
      options.board_scope.value_or(DefaultScopes(options));
  for (const std::string_view scope :
       absl::StrSplit(words, absl::ByAnyChar(" ,\t\r\n"), absl::SkipEmpty())) {
    if (!IsScope(scope)) {
      return Invalid("--board-scope", Quote(scope) + " is not a scope");
    }
    platform.add_scopes(scope);
  }
  if (platform.scopes().empty()) return Invalid("--board-scope", "it is empty");
  return platform;
}

}  // namespace erun::status
