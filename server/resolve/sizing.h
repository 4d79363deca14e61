#ifndef SERVER_RESOLVE_SIZING_H_
#define SERVER_RESOLVE_SIZING_H_

#include <string_view>

#include "erun/status/v1/environment.pb.h"
#include "server/resolve/stored.pb.h"

namespace erun::status {

// Advises on a pod's memory and CPU. `history` must hold a sample.
// `memory_quota` is the namespace's, as written, and may be empty.
v1::Sizing ResolveSizing(const stored::UsageHistory& history,
                         std::string_view memory_quota);

}  // namespace erun::status

#endif  // SERVER_RESOLVE_SIZING_H_
