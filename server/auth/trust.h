// Whose tokens a server accepts, and what a verified one amounts to.
#ifndef SERVER_AUTH_TRUST_H_
#define SERVER_AUTH_TRUST_H_

#include <map>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "server/auth/auth_options.h"
#include "server/auth/caller.h"
#include "server/auth/jwt.h"

namespace erun::status {

// An issuer that starts so is the path of a key; any other is an OIDC provider.
inline constexpr std::string_view kFileIssuer = "file://";

struct Trust {
  // Each issuer's tenant, which is empty if `tenant_claim` gives it.
  std::map<std::string, std::string> issuers;
  std::string audience;  // Empty only if every issuer is a file.
  std::string tenant_claim;
  std::string bound_tenant;
};

// Merges the flags with erun's variables, and refuses what would be unsafe.
absl::StatusOr<Trust> ResolveTrust(const AuthOptions& options);

// Returns the tenant that `claims` speak for, if this server serves it. It
// needs no key, so a stranger's token causes no read or fetch.
absl::StatusOr<std::string> TenantOf(const Trust& trust, const Claims& claims);

// Returns the caller, given claims whose signature has been verified.
absl::StatusOr<Caller> Admit(const Trust& trust, const Claims& claims,
                             absl::Time now);

}  // namespace erun::status

#endif  // SERVER_AUTH_TRUST_H_
