// Declares the handler of the ListEvents RPC, which returns a page of the event
// log.
#ifndef SERVER_SERVICE_LIST_EVENTS_CALL_H_
#define SERVER_SERVICE_LIST_EVENTS_CALL_H_

#include "server/service/backend.h"
#include "server/service/handlers.h"
#include "server/service/long_polls.h"
#include "server/service/recent_events.h"

namespace erun::status {

// Adds ListEvents to `handlers`. A request with `wait` stays open in `polls`
// until there is an event, and reads new events from the cache `recent`.
void AddListEventsCall(Backend& backend, RecentEvents& recent, LongPolls& polls,
                       Handlers& handlers);

}  // namespace erun::status

#endif  // SERVER_SERVICE_LIST_EVENTS_CALL_H_
