#ifndef SERVER_AGENTS_LIVE_SESSIONS_H_
#define SERVER_AGENTS_LIVE_SESSIONS_H_

#include <chrono>
#include <map>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "server/agents/tracker.h"
#include "server/files/file_reader.h"
#include "server/home/session_record.h"
#include "server/platform/oom.h"
#include "server/platform/process.h"

namespace erun::status::agents {

// An environment's hooked sessions that have not ended, and what was last seen
// of their processes and own files. Not thread-safe.
class LiveSessions {
 public:
  // Only a server ends the sessions that seem lost, and renews leases.
  LiveSessions(const Tracker& tracker, bool is_server)
      : tracker_(tracker), is_server_(is_server) {}

  // Takes a session as it is now; nothing if it is gone.
  void Update(const std::string& id,
              const std::optional<SessionRecord>& record);

  // Tells the tracker what no hook has. A session that cannot be written is
  // tried again by the next call. Returns the last such failure, or empty.
  std::string Check(const std::stop_token& stop = {});

 private:
  using Clock = std::chrono::steady_clock;

  struct Session {
    SessionRecord record;
    // The own files that had nothing to say, as they were then.
    std::map<std::string, FileStamp> read;
    Clock::time_point lease_renewed;
  };

  struct Watched {
    OomWatch oom;
    bool was_seen_alive = false;
    bool has_ended = false;
  };

  void CheckProcesses();
  void CheckSession(Session& session) const;
  bool MayHaveChanged(Session& session) const;
  std::optional<AgentEvent> EndOf(const AgentProcess& process) const;
  std::vector<AgentEvent> FindEvents(const SessionRecord& record) const;

  const Tracker& tracker_;
  const bool is_server_;
  std::map<std::string, Session> sessions_;
  std::map<ProcessId, Watched> processes_;  // One may have many sessions.
};

}  // namespace erun::status::agents

#endif  // SERVER_AGENTS_LIVE_SESSIONS_H_
