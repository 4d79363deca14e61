#ifndef SERVER_RESOLVE_PORTS_H_
#define SERVER_RESOLVE_PORTS_H_

#include <map>
#include <string>

#include "absl/status/status.h"
#include "server/resolve/config.h"

namespace erun::status {

// What an environment got of the local ports.
struct Ports {
  v1::LocalPorts block;  // Empty if none was left.
  absl::Status error;    // Its own claim is invalid.
  std::string warning;   // It suffers from another's.
};

// Shares out the blocks of 100 ports among all tenants' environments. A broken
// one gets a block too, so that the others' do not move.
std::map<Target, Ports> AllocatePorts(const Config& config,
                                      const Surroundings& surroundings);

}  // namespace erun::status

#endif  // SERVER_RESOLVE_PORTS_H_
