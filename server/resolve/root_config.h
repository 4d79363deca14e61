#ifndef SERVER_RESOLVE_ROOT_CONFIG_H_
#define SERVER_RESOLVE_ROOT_CONFIG_H_

#include "erun/status/v1/environment.pb.h"
#include "server/base/target.h"
#include "server/resolve/config.h"

namespace erun::status {

// Checks the root config against what refers to it. Only references from what
// is `visible` are reported.
v1::RootConfigHealth InspectRootConfig(const Config& config,
                                       const Visibility& visible);

}  // namespace erun::status

#endif  // SERVER_RESOLVE_ROOT_CONFIG_H_
