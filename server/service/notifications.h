#ifndef SERVER_SERVICE_NOTIFICATIONS_H_
#define SERVER_SERVICE_NOTIFICATIONS_H_

#include <string_view>

#include "erun/status/v1/service.pb.h"
#include "server/auth/caller.h"
#include "server/base/callback.h"

namespace erun::status {

// A server's notifier, as its RPCs see it. The CLI's own service has none.
// Thread-safe, and nothing blocks unless it says so.
class Notifications {
 public:
  virtual ~Notifications() = default;

  // These three are for a backend that has subscriptions.
  virtual void Subscribe(const Caller& caller,
                         const v1::CreateSubscriptionRequest& request,
                         v1::Subscription* response, Done done) = 0;
  virtual void List(const Caller& caller,
                    v1::ListSubscriptionsResponse* response, Done done) = 0;
  virtual void Unsubscribe(const Caller& caller,
                           std::string_view subscription_id, Done done) = 0;

  virtual void Test(const Caller& caller, std::string_view subscription_id,
                    v1::TestNotificationsResponse* response, Done done) = 0;

  // Ends the deliveries in flight, while the backend still answers. Blocks.
  virtual void Stop() = 0;
};

}  // namespace erun::status

#endif  // SERVER_SERVICE_NOTIFICATIONS_H_
