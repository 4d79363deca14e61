#ifndef SERVER_RESOLVE_SESSION_H_
#define SERVER_RESOLVE_SESSION_H_

#include "absl/time/time.h"
#include "erun/status/v1/session.pb.h"

namespace erun::status {

// Returns the status of a session whose last event was `last`, recorded `at`.
// It takes no current time, since nothing decays. A session with no event, or
// one that is not among the five, is idle; InfinitePast() is an unset time.
v1::AISessionStatus ResolveSession(const v1::AISessionReport& last,
                                   absl::Time at);

// Returns why a session waits, as far as its last event alone can tell.
v1::WaitReason WaitReasonOf(v1::AISessionEvent event);

}  // namespace erun::status

#endif  // SERVER_RESOLVE_SESSION_H_
