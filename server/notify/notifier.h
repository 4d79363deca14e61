// Tells people when they are needed.
//
//   events ─> outbox ─> cause ─> wording ─> payload ─> sender
//             waits     still so?  says     encodes    posts or runs
//
// Each destination has its own cursor and outbox. The dispatcher claims one,
// and the courier takes it through those steps.
#ifndef SERVER_NOTIFY_NOTIFIER_H_
#define SERVER_NOTIFY_NOTIFIER_H_

#include <memory>

#include "absl/status/statusor.h"
#include "server/notify/notify_options.h"
#include "server/service/backend.h"
#include "server/service/notifications.h"

namespace erun::status {

// Starts to tell an edge's destinations, or a hosted server's subscriptions, of
// the backend's events. Fails for a bad option, and never quotes a URL. Destroy
// the result after the backend stops, and before it goes.
absl::StatusOr<std::unique_ptr<Notifications>> StartNotifier(
    Backend& backend, NotifyOptions options);

}  // namespace erun::status

#endif  // SERVER_NOTIFY_NOTIFIER_H_
