#ifndef SERVER_SERVICE_EDGE_EDGE_BACKEND_H_
#define SERVER_SERVICE_EDGE_EDGE_BACKEND_H_

#include <functional>
#include <memory>
#include <optional>
#include <string_view>

#include "absl/time/time.h"
#include "server/base/target.h"
#include "server/service/backend.h"

namespace erun::status {

// What a server does for the event log, unasked.
struct EventOptions {
  absl::Duration keep = absl::Hours(30 * 24);
  // How often deploys are diagnosed while nobody looks. Zero is never.
  absl::Duration diagnose_every = absl::Minutes(5);
};

struct EdgeOptions {
  // All that is served. Either part may be empty, and then restricts nothing.
  Target bound;
  // How long one diagnosis, or one cloud reading, may take.
  absl::Duration diagnosis_timeout = absl::Seconds(10);
  // How long its result serves. With zero, only a run in flight is shared.
  absl::Duration diagnosis_max_age = absl::Seconds(5);
  // How long a session is kept after it ends.
  absl::Duration keep_ended = absl::InfiniteDuration();
  // Whether to read power states and provider statuses through `aws`.
  bool refresh_cloud = false;
  bool use_inotify = true;
  // Whether an overview starts diagnoses and cloud readings for the next one.
  bool overview_diagnoses = true;
  // Set for a server. The CLI logs no states, and removes no events.
  std::optional<EventOptions> events;
  // Told of each diagnosis that ran, on any thread. The outcome is `deployed`,
  // `needs-recovery`, `not-installed`, `unknown` or `timeout`.
  std::function<void(std::string_view outcome, absl::Duration)> on_diagnosis;
};

// Returns a backend on erun's files, which it finds by this process's
// environment. Without `events`, it reads nothing and starts nothing until it
// is asked.
std::unique_ptr<Backend> NewEdgeBackend(EdgeOptions options);

}  // namespace erun::status

#endif  // SERVER_SERVICE_EDGE_EDGE_BACKEND_H_
