// Which ended sessions go, and when. Failures throw StoreError.
#ifndef SERVER_HOME_SESSION_REMOVAL_H_
#define SERVER_HOME_SESSION_REMOVAL_H_

#include <cstddef>
#include <string>
#include <vector>

#include "server/base/instant.h"
#include "server/home/session_files.h"
#include "server/home/session_index.h"

namespace erun::status {

// Counts a new session. At the limit it evicts the one that ended first, and
// throws kLimit if none has ended.
void MakeRoom(const SessionFiles& files, size_t limit, SessionIndex& index);

// Removes a session if it still ended when `ending` says, and nobody is writing
// it. Returns whether it did.
bool Evict(const SessionFiles& files, const SessionIndex::Ending& ending);

// Removes the sessions that ended before a time, and returns their ids.
std::vector<std::string> Prune(const SessionFiles& files, Instant ended_before,
                               bool dry_run);

// Removes the folder of sessions if it is empty, and with it an environment
// that only they made known.
void RemoveFolderIfEmpty(const SessionFiles& files);

inline SessionIndex::Ending EndingOf(const SessionRecord& record) {
  return {record.at.value_or(kZeroInstant), record.id};
}

}  // namespace erun::status

#endif  // SERVER_HOME_SESSION_REMOVAL_H_
