#ifndef SERVER_STORE_SESSION_OVERVIEW_H_
#define SERVER_STORE_SESSION_OVERVIEW_H_

#include "erun/status/v1/session.pb.h"
#include "server/base/target.h"
#include "server/home/session_record.h"

namespace erun::status {

// Returns a stored session as this process sees it.
v1::SessionOverview ToOverview(const Target& target,
                               const SessionRecord& record);

}  // namespace erun::status

#endif  // SERVER_STORE_SESSION_OVERVIEW_H_
