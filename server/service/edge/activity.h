// erun's activity files, for commands that run inside an environment. Both
// calls block.
#ifndef SERVER_SERVICE_EDGE_ACTIVITY_H_
#define SERVER_SERVICE_EDGE_ACTIVITY_H_

#include <cstdint>
#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "erun/status/v1/environment.pb.h"
#include "server/base/target.h"

namespace erun::status {

// Something that happened in an environment.
struct ActivityEvent {
  std::string kind;        // `ssh`, `api`, `mcp`, `cli`, `codex` or `process`.
  bool seen_only = false;  // The source is open, but did nothing.
  int64_t bytes = 0;
  std::string client_address;
  int64_t client_bytes = 0;
};

// Returns the `idle` object of the target's read model. Runs no command.
absl::StatusOr<v1::IdleStatus> ReadIdleStatus(const Target& target);

// Records `event` as of now, under a lock and by rename. Reads no config.
absl::Status TouchActivity(const Target& target, const ActivityEvent& event);

}  // namespace erun::status

#endif  // SERVER_SERVICE_EDGE_ACTIVITY_H_
