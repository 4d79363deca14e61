// The two RPCs that may be held: ListEvents and Wait.
#ifndef SERVER_SERVICE_EVENT_CALLS_H_
#define SERVER_SERVICE_EVENT_CALLS_H_

#include <memory>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "erun/status/v1/service.pb.h"
#include "server/base/target.h"
#include "server/service/backend.h"
#include "server/service/held_calls.h"

namespace erun::status {

// A valid request, ready for HeldCalls.
struct PreparedSearch {
  std::unique_ptr<Search> search;
  absl::Duration length;
};

// `visibility` is already narrowed to the request's tenant and owner.
absl::StatusOr<PreparedSearch> PrepareSearch(
    Backend& backend, Visibility visibility,
    const v1::ListEventsRequest& request, v1::ListEventsResponse* response);
absl::StatusOr<PreparedSearch> PrepareSearch(Backend& backend,
                                             Visibility visibility,
                                             const v1::WaitRequest& request,
                                             v1::WaitResponse* response);

}  // namespace erun::status

#endif  // SERVER_SERVICE_EVENT_CALLS_H_
