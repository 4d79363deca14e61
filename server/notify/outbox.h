// The rules of an outbox. Pure functions.
#ifndef SERVER_NOTIFY_OUTBOX_H_
#define SERVER_NOTIFY_OUTBOX_H_

#include <cstddef>
#include <optional>

#include "absl/time/time.h"
#include "server/notify/outbox.pb.h"
#include "server/store/event_store.h"

namespace erun::status::notify {

using stored::Outbox;

inline constexpr size_t kMaxOutboxBytes = 1 << 20;

// Takes in the next events. Each removes the item whose cause it ends, and
// becomes one, due `after` it was logged, if it may deserve a notification.
// Returns how many of the oldest were dropped for lack of room.
int Absorb(const EventPage& page, absl::Duration after, absl::Time now,
           Outbox& outbox);

// Removes the items that were logged before a time. Returns how many of them
// had failed to be delivered.
int Expire(absl::Time before, Outbox& outbox);

// Returns when there is next an item to look at, or InfiniteFuture().
absl::Time NextDue(const Outbox& outbox);

// Returns the index of the item whose turn it is, if any is due.
std::optional<int> DueItem(const Outbox& outbox, absl::Time now);

// Puts an item off: by a second, and twice as long each time, up to two
// minutes.
void Postpone(Outbox::Item& item, absl::Time now);

}  // namespace erun::status::notify

#endif  // SERVER_NOTIFY_OUTBOX_H_
