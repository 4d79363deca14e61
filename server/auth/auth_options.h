// Holds the values of the server's authentication flags, before they are
// validated.
#ifndef SERVER_AUTH_AUTH_OPTIONS_H_
#define SERVER_AUTH_AUTH_OPTIONS_H_

#include <optional>
#include <string>
#include <vector>

namespace erun::status {

// The authentication flags, as they were given. ResolveTrust() in trust.h
// merges them with erun's ERUN_MCP_* environment variables.
struct AuthOptions {
  std::vector<std::string> trusted_issuers;  // Each is ISSUER[=TENANT].
  std::vector<std::string> issuer_keys;      // Each is ISSUER=FILE.
  std::vector<std::string> issuer_accounts;  // Each is ISSUER=FOLDER.
  std::vector<std::string> audiences;
  // The claims that name a token's tenant, limit it to one environment, and
  // list its scopes (permissions).
  std::string tenant_claim;
  std::string environment_claim = "environment";
  std::vector<std::string> scope_claims;
  std::vector<std::string> grants;  // Each is CLAIM:VALUE=SCOPE.
  // The OAuth client ids with which the board (the web page) and the CLI sign
  // people in. Each is [ISSUER=]ID.
  std::optional<std::string> board_client;
  std::optional<std::string> cli_client;
  // The OAuth scopes that the board, and also the CLI and MCP clients, request
  // at sign-in, separated by spaces.
  std::optional<std::string> board_scope;
  // The tenant and environment that the server is bound to, if any.
  std::string tenant;
  std::string environment;
  // Whether the server serves many tenants from a database.
  bool hosted = false;
};

}  // namespace erun::status

#endif  // SERVER_AUTH_AUTH_OPTIONS_H_
