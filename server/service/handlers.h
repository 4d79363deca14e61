#ifndef SERVER_SERVICE_HANDLERS_H_
#define SERVER_SERVICE_HANDLERS_H_

#include <mutex>
#include <string_view>

#include "erun/status/v1/service.pb.h"
#include "server/service/backend.h"
#include "server/service/held_calls.h"
#include "server/service/notifications.h"

namespace erun::status {

// A member for each unary RPC, which the generated Dispatch() finds by name.
// The caller's scope is already checked.
class Handlers {
 public:
  // `notifications` may be null, unless the backend has subscriptions.
  Handlers(Backend& backend, HeldCalls& held, Notifications* notifications)
      : backend_(backend), held_(held), notifications_(notifications) {}

  // Returns what an overview or a watch shows, given the request's filters.
  absl::StatusOr<Visibility> Narrow(const Caller& caller,
                                    std::string_view tenant,
                                    std::string_view owner) const;

  // The same on every backend.
  void ListAISessions(const v1::ListAISessionsRequest& request,
                      v1::AISessionsResult* response, const Call& call,
                      Done done);
  void ReportAISession(const v1::ReportAISessionRequest& request,
                       v1::AISessionStatus* response, const Call& call,
                       Done done);
  void DeleteAISession(const v1::DeleteAISessionRequest& request,
                       v1::DeleteAISessionResponse*, const Call& call,
                       Done done);
  void GetOverview(const v1::GetOverviewRequest& request,
                   v1::Overview* response, const Call& call, Done done);
  void ListEvents(const v1::ListEventsRequest& request,
                  v1::ListEventsResponse* response, const Call& call,
                  Done done);
  void Wait(const v1::WaitRequest& request, v1::WaitResponse* response,
            const Call& call, Done done);

  // UNSUPPORTED where the backend lacks the part that they need.
  void GetReadModel(const v1::GetReadModelRequest& request,
                    v1::EnvironmentReadModel* response, const Call& call,
                    Done done);
  void GetExplanation(const v1::GetExplanationRequest& request,
                      v1::Explanation* response, const Call& call, Done done);
  void GetListing(const v1::GetListingRequest&, v1::ListResult* response,
                  const Call& call, Done done);
  void CreateEnvironment(const v1::CreateEnvironmentRequest& request,
                         v1::RegisteredEnvironment* response, const Call& call,
                         Done done);
  void ListEnvironments(const v1::ListEnvironmentsRequest&,
                        v1::ListEnvironmentsResponse* response,
                        const Call& call, Done done);
  void GetEnvironment(const v1::GetEnvironmentRequest& request,
                      v1::RegisteredEnvironment* response, const Call& call,
                      Done done);
  void DeleteEnvironment(const v1::DeleteEnvironmentRequest& request,
                         v1::DeleteEnvironmentResponse*, const Call& call,
                         Done done);
  void Publish(const v1::Publication& request, v1::Receipt* response,
               const Call& call, Done done);
  void CreateSubscription(const v1::CreateSubscriptionRequest& request,
                          v1::Subscription* response, const Call& call,
                          Done done);
  void ListSubscriptions(const v1::ListSubscriptionsRequest&,
                         v1::ListSubscriptionsResponse* response,
                         const Call& call, Done done);
  void DeleteSubscription(const v1::DeleteSubscriptionRequest& request,
                          v1::DeleteSubscriptionResponse*, const Call& call,
                          Done done);
  void TestNotifications(const v1::TestNotificationsRequest& request,
                         v1::TestNotificationsResponse* response,
                         const Call& call, Done done);

 private:
  // Runs one of the RPCs that may be held.
  template <typename Request, typename Response>
  void Hold(const Request& request, Response* response, const Call& call,
            Done done);

  Backend& backend_;
  HeldCalls& held_;
  Notifications* const notifications_;
  std::once_flag following_events_;
};

}  // namespace erun::status

#endif  // SERVER_SERVICE_HANDLERS_H_
