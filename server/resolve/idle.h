// The idle predicate: whether an environment may be stopped.
#ifndef SERVER_RESOLVE_IDLE_H_
#define SERVER_RESOLVE_IDLE_H_

#include <array>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "erun/status/v1/environment.pb.h"

namespace erun::status {

// The activity sources, in the order of their markers.
inline constexpr std::array<std::string_view, 6> kActivityKinds = {
    "ssh", "api", "mcp", "cli", "codex", "process"};

// An idle policy that was found valid.
struct IdlePolicy {
  v1::IdlePolicy message;
  absl::Duration timeout;
  // The working hours, in minutes since midnight.
  int start_minute = 0;
  int end_minute = 0;
  absl::TimeZone zone;
};

// Gives the zone with this name, or the process's own for an empty one.
using ZoneFinder =
    std::function<std::optional<absl::TimeZone>(std::string_view name)>;

// Checks a policy and fills in its defaults. An error starts with the key.
absl::StatusOr<IdlePolicy> ResolveIdlePolicy(const v1::IdleConfig& config,
                                             const ZoneFinder& find_zone);

// What was recorded in an environment, apart from its leases.
struct Activity {
  struct Source {
    std::optional<v1::ActivitySnapshot> snapshot;
    std::string error;  // Why its file could not be read.
  };
  struct Grace {
    absl::Time since;
    int64_t seconds = 0;
  };

  std::array<Source, kActivityKinds.size()> sources;
  std::string lease_error;  // Why the leases could not all be read.
  std::optional<Grace> grace;
  std::string stop_error;
};

// Fills `status`, which is empty, but for its `leases`. Those are `held`: the
// ones that hold at `now`, by name and then id. The caller can lend them.
void ResolveIdle(const IdlePolicy& policy, bool managed_cloud,
                 const Activity& activity,
                 std::span<const v1::Lease* const> held, absl::Time now,
                 v1::IdleStatus* status);

// Whether one of a status's markers keeps the environment from being stopped.
bool DefersStop(const v1::IdleStatus& status, const v1::IdleMarker& marker);

}  // namespace erun::status

#endif  // SERVER_RESOLVE_IDLE_H_
