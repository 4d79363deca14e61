// Turns two surveys into the messages of a watch.
#ifndef SERVER_SERVICE_CHANGES_H_
#define SERVER_SERVICE_CHANGES_H_

#include <memory>
#include <span>
#include <vector>

#include "absl/time/time.h"
#include "server/service/backend.h"
#include "server/service/stream.h"

namespace erun::status {

using Frames = std::vector<std::shared_ptr<const Frame>>;

// Returns the frames that take a client from `before` to `after`, if any.
Frames Changes(std::span<const Glance> before, std::span<const Glance> after,
               absl::Time now);

// Returns the frames that take a client from anything to `survey`.
Frames Snapshot(std::span<const Glance> survey, absl::Time now);

std::shared_ptr<const Frame> Heartbeat(absl::Time now);

}  // namespace erun::status

#endif  // SERVER_SERVICE_CHANGES_H_
