#ifndef SERVER_AGENTS_TRACKER_H_
#define SERVER_AGENTS_TRACKER_H_

#include <optional>

#include "server/agents/payload.h"
#include "server/base/instant.h"
#include "server/home/session_record.h"

namespace erun::status::agents {

// Returns a session's record after one more event, with its memory set, or
// nothing if the event tells nothing. Reads no clock, file or process.
std::optional<SessionRecord> Track(std::optional<SessionRecord> last,
                                   const Payload& payload, Instant now);

}  // namespace erun::status::agents

#endif  // SERVER_AGENTS_TRACKER_H_
