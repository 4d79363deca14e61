// What the board's page must know of its server before it has a token.
#ifndef SERVER_TRANSPORT_BOARD_SETTINGS_H_
#define SERVER_TRANSPORT_BOARD_SETTINGS_H_

#include <optional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "server/auth/authenticator.h"

namespace erun::status {

// The public OAuth client that the page signs people in as.
struct SignIn {
  std::string issuer;
  std::string client_id;
  std::string scope;
  std::string audience;
};

struct BoardSettings {
  // The page's module `settings.js`. settings.d.ts has its type.
  std::string Module() const;
  // The headers of the board's files, each ending in CRLF.
  std::string Headers() const;

  bool hosted = false;
  std::optional<SignIn> sign_in;
};

// `client` is `[ISSUER=]ID`. Fails unless that leaves one OIDC issuer.
absl::StatusOr<SignIn> ResolveSignIn(std::string_view client,
                                     std::string_view scope,
                                     const Authenticator& authenticator);

}  // namespace erun::status

#endif  // SERVER_TRANSPORT_BOARD_SETTINGS_H_
