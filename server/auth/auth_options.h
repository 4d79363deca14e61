#ifndef SERVER_AUTH_AUTH_OPTIONS_H_
#define SERVER_AUTH_AUTH_OPTIONS_H_

#include <string>
#include <vector>

namespace erun::status {

// The authentication flags. erun's ERUN_MCP_* variables are added to these.
struct AuthOptions {
  std::vector<std::string> trusted_issuers;  // Each is ISSUER[=TENANT].
  std::vector<std::string> issuer_keys;      // Each is ISSUER=FILE.
  std::vector<std::string> issuer_accounts;  // Each is ISSUER=FOLDER.
  std::vector<std::string> audiences;
  std::string tenant_claim;
  std::vector<std::string> scope_claims;
  std::vector<std::string> grants;  // Each is CLAIM:VALUE=SCOPE.
  // The server's own, if it is bound.
  std::string tenant;
  std::string environment;
  bool hosted = false;
};

}  // namespace erun::status

#endif  // SERVER_AUTH_AUTH_OPTIONS_H_
