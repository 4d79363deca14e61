// A hosted server's destinations.
#ifndef SERVER_NOTIFY_SUBSCRIPTIONS_H_
#define SERVER_NOTIFY_SUBSCRIPTIONS_H_

#include <memory>
#include <string_view>

#include "absl/status/statusor.h"
#include "server/auth/caller.h"
#include "server/notify/address_rule.h"
#include "server/notify/mailbox.h"
#include "server/store/subscription_store.h"

namespace erun::status::notify {

// Returns what a request asks for, checked, and with a new secret if it needs
// one.
absl::StatusOr<StoredSubscription> NewSubscription(
    const Caller& caller, const v1::CreateSubscriptionRequest& request,
    const AddressRule& rule);

// The caller's own subscriptions, and those that the caller may list and
// delete.
SubscriptionQuery OwnedBy(const Caller& caller);
SubscriptionQuery ManagedBy(const Caller& caller);

// A stored one fails only if a later release made it, or a hand changed it.
absl::StatusOr<Destination> DestinationOf(const StoredSubscription& stored);

// Gives null if DestinationOf() fails, and leaves the claim to run out.
std::unique_ptr<Mailbox> MailboxOf(StoredSubscription claimed,
                                   SubscriptionStore& store);

}  // namespace erun::status::notify

#endif  // SERVER_NOTIFY_SUBSCRIPTIONS_H_
