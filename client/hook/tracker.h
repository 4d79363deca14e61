#ifndef CLIENT_HOOK_TRACKER_H_
#define CLIENT_HOOK_TRACKER_H_

#include <optional>

#include "client/hook/payload.h"
#include "server/store/core/instant.h"
#include "server/store/core/session_record.h"

namespace erun::status::hook {

// Returns a session's record after one more event, with its memory set, or
// nothing if the event tells nothing. Reads no clock, file or process.
std::optional<SessionRecord> Track(std::optional<SessionRecord> last,
                                   const Payload& payload, Instant now);

}  // namespace erun::status::hook

#endif  // CLIENT_HOOK_TRACKER_H_
