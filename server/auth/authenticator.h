#ifndef SERVER_AUTH_AUTHENTICATOR_H_
#define SERVER_AUTH_AUTHENTICATOR_H_

#include <string>
#include <string_view>
#include <vector>

#include "server/auth/caller.h"
#include "server/base/callback.h"

namespace erun::status {

// The one authentication layer, for gRPC, HTTP and MCP. Thread-safe.
class Authenticator {
 public:
  virtual ~Authenticator() = default;

  // Whether callers need a token. If not, every caller is unrestricted.
  virtual bool required() const = 0;

  // The configured OIDC issuers, which MCP clients are told of.
  virtual std::vector<std::string> oidc_issuers() const = 0;

  // Identifies the caller from an `Authorization` header, empty if there was
  // none. A remembered token completes inline. No error holds the token.
  virtual void Authenticate(std::string_view authorization,
                            Callback<Caller> done) = 0;

  // Completes the calls in flight, and refuses later ones that would wait.
  virtual void Stop() = 0;
};

}  // namespace erun::status

#endif  // SERVER_AUTH_AUTHENTICATOR_H_
