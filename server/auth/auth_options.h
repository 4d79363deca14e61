#ifndef SERVER_AUTH_AUTH_OPTIONS_H_
#define SERVER_AUTH_AUTH_OPTIONS_H_

#include <string>
#include <vector>

namespace erun::status {

// The authentication flags. erun's ERUN_MCP_* variables are added to these.
struct AuthOptions {
  std::vector<std::string> trusted_issuers;  // Each is ISSUER[=TENANT].
  std::string audience;
  std::string tenant_claim;
  std::string tenant;  // The server's own, if it is bound.
  bool hosted = false;
};

}  // namespace erun::status

#endif  // SERVER_AUTH_AUTH_OPTIONS_H_
