#ifndef CLIENT_CLI_CONNECT_FOLLOW_H_
#define CLIENT_CLI_CONNECT_FOLLOW_H_

#include <functional>
#include <memory>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "client/cli/connect/client.h"
#include "erun/status/v1/service.pb.h"

namespace erun::status::cli {

struct Follower {
  // Called for each connection, so that a renewed token file is read again.
  std::function<absl::StatusOr<std::unique_ptr<Client>>()> connect;
  // Returns whether to go on.
  std::function<bool(v1::WatchResponse)> on_message;
  // Told once of each outage.
  std::function<void(const absl::Status&)> on_lost;
};

// Watches, and connects again whenever the stream ends. Returns OK once
// `on_message` says no. Fails at `deadline`, if the very first connection
// fails, or if a later one is refused.
absl::Status Follow(const v1::WatchRequest& request, absl::Time deadline,
                    const Follower& follower);

}  // namespace erun::status::cli

#endif  // CLIENT_CLI_CONNECT_FOLLOW_H_
