// Declares the handler of the Wait RPC, which returns when a session reaches
// one of the given states.
#ifndef SERVER_SERVICE_WAIT_CALL_H_
#define SERVER_SERVICE_WAIT_CALL_H_

#include "server/service/backend.h"
#include "server/service/handlers.h"
#include "server/service/long_polls.h"
#include "server/service/recent_events.h"

namespace erun::status {

// Adds Wait to `handlers`. A call stays open in `polls` until it has an
// outcome, and reads new events from the cache `recent`.
void AddWaitCall(Backend& backend, RecentEvents& recent, LongPolls& polls,
                 Handlers& handlers);

}  // namespace erun::status

#endif  // SERVER_SERVICE_WAIT_CALL_H_
