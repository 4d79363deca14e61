#include "client/cli/connect/follow.h"

#include <algorithm>

#include "absl/status/status.h"
#include "absl/time/clock.h"
#include "absl/time/time.h"

namespace erun::status::cli {
namespace {

constexpr absl::Duration kFirstPause = absl::Milliseconds(200);
constexpr absl::Duration kLongestPause = absl::Seconds(5);

// Whether the same request might succeed later.
bool IsPassing(const absl::Status& status) {
  return absl::IsUnavailable(status) || absl::IsInternal(status) ||
         absl::IsResourceExhausted(status);
}

}  // namespace

absl::Status Follow(const v1::WatchRequest& request, absl::Time deadline,
                    const Follower& follower) {
  absl::Duration pause = kFirstPause;
  for (bool first = true;; first = false) {
    const auto client = follower.connect();
    if (!client.ok()) return client.status();
    bool heard = false;
    absl::Status status =
        (*client)->Watch(request, deadline, [&](const auto& message) {
          heard = true;
          return follower.on_message(message);
        });
    if (status.ok() || absl::IsDeadlineExceeded(status)) return status;
    if (heard) {
      follower.on_lost(status);
      pause = kFirstPause;
    } else if (first || !IsPassing(status)) {
      return status;
    }
    absl::SleepFor(std::min(pause, deadline - absl::Now()));
    pause = std::min(2 * pause, kLongestPause);
  }
}

}  // namespace erun::status::cli
