#ifndef SERVER_NOTIFY_CAUSE_H_
#define SERVER_NOTIFY_CAUSE_H_

#include "absl/status/statusor.h"
#include "erun/status/v1/service.pb.h"
#include "server/notify/outbox.h"
#include "server/service/backend.h"

namespace erun::status::notify {

// Decides what an item that is due tells of, from its session as that is now
// and from the events before it. UNSPECIFIED means nothing, for good. An error
// means that it cannot be told yet, as while the session is stale. Blocks.
//
// It adds to the item what has since been learnt of a session's end.
absl::StatusOr<v1::NotificationType> FindCause(Backend& backend,
                                               Outbox::Item& item);

}  // namespace erun::status::notify

#endif  // SERVER_NOTIFY_CAUSE_H_
