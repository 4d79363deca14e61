// What a tool says in its own files, and fires no hook for: an interrupt, a
// failed turn, a permission granted. No maker documents these files, so what is
// not recognised says nothing.
#ifndef SERVER_AGENTS_UNHOOKED_H_
#define SERVER_AGENTS_UNHOOKED_H_

#include <optional>
#include <string>

#include "server/base/instant.h"
#include "server/home/session_record.h"

namespace erun::status {

// Returns the file that may have news of this session; empty if none can.
std::string NewsFileOf(const SessionRecord& record);

// Reads that file, and returns the record as it should be now, if that differs.
std::optional<SessionRecord> CatchUp(SessionRecord record, Instant now);

}  // namespace erun::status

#endif  // SERVER_AGENTS_UNHOOKED_H_
