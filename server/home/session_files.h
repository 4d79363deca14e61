#ifndef SERVER_HOME_SESSION_FILES_H_
#define SERVER_HOME_SESSION_FILES_H_

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "server/home/folder.h"
#include "server/home/lease_files.h"
#include "server/home/session_id.h"
#include "server/home/session_index.h"
#include "server/home/session_record.h"

namespace erun::status {

// An environment's AI sessions, in erun's files. Any number of threads and
// processes may use them at once. Failures throw StoreError.
class SessionFiles {
 public:
  // Makes the new record from the old, if any. Nothing leaves things alone.
  using Change =
      std::function<std::optional<SessionRecord>(std::optional<SessionRecord>)>;

  explicit SessionFiles(const std::string& activity_folder,
                        size_t limit = kMaxSessions)
      : folder_(activity_folder + "/ai-sessions"),
        leases_(activity_folder),
        limit_(limit) {}

  const std::string& folder() const { return folder_; }
  std::string PathOf(const std::string& id) const {
    return folder_ + '/' + id + ".json";
  }

  // In byte order.
  std::vector<std::string> Ids() const { return ListFolder(folder_, ".json"); }

  // Gives nothing if there is no record; a malformed one is an error.
  std::optional<SessionRecord> Read(const std::string& id) const;

  // For listings: gives nothing for a malformed or unreadable record either.
  std::optional<SessionRecord> ReadOrSkip(const std::string& id) const;

  // The one write. Runs `change` under the lock, and returns what it stored. At
  // the limit, a new session evicts the one that ended first.
  //
  // The session's lease follows the record. A hooked session that is working
  // takes or renews it. A raw report of work leaves it to run out, and
  // anything else releases it.
  std::optional<SessionRecord> Update(const std::string& id,
                                      const Change& change) const;

  // Removes the sessions that ended before a time, and returns their ids.
  std::vector<std::string> Prune(Instant ended_before, bool dry_run) const;

 private:
  void MakeRoom(const LockedFolder& folder, SessionIndex& index) const;
  bool Evict(const LockedFolder& folder,
             const SessionIndex::Ending& ending) const;
  std::vector<SessionIndex::Ending> Endings() const;

  std::string folder_;
  LeaseFiles leases_;
  size_t limit_;
};

}  // namespace erun::status

#endif  // SERVER_HOME_SESSION_FILES_H_
