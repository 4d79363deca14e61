#ifndef SERVER_AUTH_CALLER_H_
#define SERVER_AUTH_CALLER_H_

#include <string>
#include <string_view>

#include "absl/time/time.h"

namespace erun::status {

// Who is calling. The default one may do nothing.
struct Caller {
  // The local user, or anyone where no issuer is configured.
  static Caller Unrestricted() { return {.admin = true}; }

  // Whether the caller has `scope`, as an RPC's option names it.
  bool Has(std::string_view scope) const {
    return admin || (read && scope == "erun:read") ||
           (operate && scope == "erun:operate");
  }

  // The token's. Each is empty without authentication.
  std::string tenant;
  std::string subject;  // Its `sub`, which it need not have.
  // Its `environment` claim: the only one that it reaches. Empty means all.
  std::string environment;

  bool read = false;
  bool operate = false;
  bool admin = false;
  absl::Time expires = absl::InfiniteFuture();
};

}  // namespace erun::status

#endif  // SERVER_AUTH_CALLER_H_
