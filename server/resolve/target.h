// Which environment a request means.
#ifndef SERVER_RESOLVE_TARGET_H_
#define SERVER_RESOLVE_TARGET_H_

#include <string>

#include "absl/status/statusor.h"
#include "server/base/target.h"
#include "server/resolve/config.h"

namespace erun::status {

inline Target ImplicitTarget() {
  return {std::string(kImplicitTenant), std::string(kImplicitEnvironment)};
}

struct TargetRequest {
  Target asked;  // Trimmed. Either part may be empty.
  Visibility visible;
  // Only what an unqualified request means may be named.
  bool own_only = false;
};

// Whether erun's defaults play a part, and so its config.
bool NeedsDefaults(const TargetRequest& request);

// Returns what was asked for, else what is bound, else erun's defaults, else
// the implicit environment. It need not be configured. `config` may be null
// unless NeedsDefaults().
absl::StatusOr<Target> ResolveTarget(const TargetRequest& request,
                                     const Config* config);

// Returns the NOT_FOUND of a target that `config` does not have.
absl::Status NotConfigured(const Config& config, const Target& target);

// The last step of Resolve(): fills the default tenant and the current
// directory, and marks the effective environment.
void ResolveEffective(const Surroundings& surroundings, Config& config);

}  // namespace erun::status

#endif  // SERVER_RESOLVE_TARGET_H_
