#ifndef SERVER_STORE_SESSION_STORE_H_
#define SERVER_STORE_SESSION_STORE_H_

#include <cstddef>
#include <memory>
#include <string>

#include "erun/status/v1/session.pb.h"
#include "server/base/callback.h"
#include "server/base/shared_set.h"
#include "server/base/target.h"
#include "server/base/utf8.h"

namespace erun::status {

// The most that a report keeps of its tool, and of its exit reason.
inline constexpr size_t kMaxTextBytes = 4096;

// Cuts the text of a session that was stored with more, so that a list of such
// sessions is bounded too. Returns whether there was any to cut.
inline bool CutLongText(v1::SessionOverview& session) {
  v1::AISessionStatus& status = *session.mutable_status();
  bool cut = false;
  const auto bound = [&cut](std::initializer_list<std::string*> texts) {
    for (std::string* text : texts) {
      if (text->size() <= kMaxTextBytes) continue;
      text->resize(FirstBytes(*text, kMaxTextBytes).size());
      text->shrink_to_fit();
      cut = true;
    }
  };
  // First by its size, since asking for an unset text would allocate it.
  if (session.ByteSizeLong() <= kMaxTextBytes) return false;
  bound({status.mutable_tool(), status.mutable_reason(),
         session.mutable_project(), session.mutable_branch(),
         session.mutable_label(), session.mutable_detail()});
  if (session.has_terminal()) {
    v1::Terminal& terminal = *session.mutable_terminal();
    bound({terminal.mutable_multiplexer(), terminal.mutable_socket(),
           terminal.mutable_pane()});
  }
  return cut;
}

inline const std::string& IdOfSession(const v1::SessionOverview& session) {
  return session.status().session_id();
}

// Sessions in byte order of their ids.
using SessionSet = SharedSet<v1::SessionOverview, IdOfSession>;

// Some of an environment's sessions. Immutable, so readers share it.
struct Sessions {
  // The environment by name, even if it was asked for by id.
  Target target;
  SessionSet all;
};

// Keeps each AI session's last event. Thread-safe, and never blocks its caller.
// Ids and reports arrive trimmed and valid. A store that has a registry answers
// NOT_FOUND for an environment that is not in it.
class SessionStore {
 public:
  virtual ~SessionStore() = default;

  // Completes with OK, unless the environment is not in the store's registry.
  virtual void CheckRegistered(const Target& target, Done done) = 0;

  // Gives every session. It reflects every write that returned before it began.
  virtual void List(const Target& target,
                    Callback<std::shared_ptr<const Sessions>> done) = 0;

  // Gives the session with this id, or none if nothing was recorded for it.
  virtual void Get(const Target& target, const std::string& session_id,
                   Callback<std::shared_ptr<const Sessions>> done) = 0;

  // Replaces the session's last event, keeping its tool if the report has none.
  // At the limit of sessions a new one evicts the oldest ended one, and is
  // LIMIT_EXCEEDED if there is none.
  virtual void Report(const Target& target, v1::AISessionReport report,
                      Callback<v1::AISessionStatus> done) = 0;

  // Deletes a session, and gives whether there was one.
  virtual void Remove(const Target& target, const std::string& session_id,
                      Callback<bool> done) = 0;
};

}  // namespace erun::status

#endif  // SERVER_STORE_SESSION_STORE_H_
