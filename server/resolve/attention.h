// What a session's overview asks of a person.
#ifndef SERVER_RESOLVE_ATTENTION_H_
#define SERVER_RESOLVE_ATTENTION_H_

#include "erun/status/v1/session.pb.h"

namespace erun::status {

inline bool HasEnded(const v1::SessionOverview& session) {
  return session.status().state() == v1::AI_SESSION_STATE_EXITED ||
         session.status().state() == v1::AI_SESSION_STATE_OOM_KILLED;
}

// Whether its state cannot be confirmed. An end needs no confirming.
inline bool IsStale(const v1::SessionOverview& session) {
  return session.stale() && !HasEnded(session);
}

inline bool IsWorking(const v1::SessionOverview& session) {
  return session.status().state() == v1::AI_SESSION_STATE_BUSY &&
         !session.stale();
}

// Whether it waits on a person, for any reason but that it has just started.
inline bool NeedsYou(const v1::SessionOverview& session) {
  return session.status().state() == v1::AI_SESSION_STATE_AWAITING_INPUT &&
         session.wait_reason() != v1::WAIT_REASON_STARTED && !session.stale();
}

// Whether its turn is over while tasks of its own run on. Their end may start
// its next turn, so it is shown apart from those that only a person can move.
inline bool WorksInBackground(const v1::SessionOverview& session) {
  return session.wait_reason() == v1::WAIT_REASON_FINISHED &&
         session.background_tasks() > 0 && !session.stale();
}

}  // namespace erun::status

#endif  // SERVER_RESOLVE_ATTENTION_H_
