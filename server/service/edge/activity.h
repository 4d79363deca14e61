// erun's activity files, for commands that run inside an environment. Both
// calls block.
#ifndef SERVER_SERVICE_EDGE_ACTIVITY_H_
#define SERVER_SERVICE_EDGE_ACTIVITY_H_

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "erun/status/v1/environment.pb.h"
#include "server/base/target.h"
#include "server/home/activity_file.h"

namespace erun::status {

// Returns the `idle` object of the target's read model. Runs no command.
absl::StatusOr<v1::IdleStatus> ReadIdleStatus(const Target& target);

// Records `event` as of now, under a lock and by rename. Reads no config.
absl::Status TouchActivity(const Target& target, ActivityEvent event);

}  // namespace erun::status

#endif  // SERVER_SERVICE_EDGE_ACTIVITY_H_
