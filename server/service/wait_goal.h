// Defines WaitGoal, the condition that a Wait request waits for.
//
// A session's attention says whether it needs a person, such as `blocked` or
// `working`. A session is stale if its recorded state cannot be confirmed.
#ifndef SERVER_SERVICE_WAIT_GOAL_H_
#define SERVER_SERVICE_WAIT_GOAL_H_

#include <set>
#include <string_view>

#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "erun/status/v1/service.pb.h"
#include "proto/runtime/decoder.h"
#include "server/base/errors.h"
#include "server/base/text.h"
#include "server/resolve/attention.h"

namespace erun::status {

// The parsed `until` parameter: a comma-separated list of session states, wait
// reasons and attention values. A session meets the goal if it matches any of
// them. A stale session's state is unconfirmed, so only its attention counts.
class WaitGoal {
 public:
  static absl::StatusOr<WaitGoal> Parse(std::string_view words) {
    WaitGoal goal;
    for (std::string_view word : absl::StrSplit(words, ',')) {
      word = Trim(word);
      const absl::StatusOr<int> state =
          json::ParseEnum(v1::AISessionState_descriptor(), word, "until");
      const absl::StatusOr<int> reason =
          json::ParseEnum(v1::WaitReason_descriptor(), word, "until");
      const absl::StatusOr<int> attention =
          json::ParseEnum(v1::Attention_descriptor(), word, "until");
      if (state.ok()) {
        goal.states_.insert(*state);
      } else if (reason.ok()) {
        goal.reasons_.insert(*reason);
      } else if (attention.ok()) {
        goal.attentions_.insert(*attention);
      } else if (word == "needs-you") {
        goal.attentions_.insert({v1::ATTENTION_BLOCKED, v1::ATTENTION_DONE});
      } else {
        return Error(
            ErrorCode::kInvalidArgument,
            absl::StrCat("`until` must be one of idle, busy, awaiting-input, "
                         "exited, oom-killed, started, finished, permission, "
                         "question, error, needs-you, blocked, failed, done, "
                         "working, resting, stale, ended; got ",
                         Quote(word)));
      }
    }
    return goal;
  }

  bool IsMetBy(const v1::SessionOverview& session) const {
    return attentions_.contains(session.attention()) ||
           (!IsStale(session) && (states_.contains(session.status().state()) ||
                                  reasons_.contains(session.wait_reason())));
  }

  // An event that changes only the attention repeats the state of an earlier
  // one, so it must not end a wait for the next such state.
  bool IsMetBy(const v1::Event& event) const {
    return event.attention_only()
               ? attentions_.contains(event.session().attention())
               : IsMetBy(event.session());
  }

  // Returns whether the goal includes `idle`, the state of a session for which
  // nothing is recorded.
  bool includes_idle() const {
    return states_.contains(v1::AI_SESSION_STATE_IDLE);
  }

  // Returns whether the outcome may depend on a session that ended long ago and
  // needs no person. `idle` counts, because a session that was not read would
  // look idle.
  bool needs_ended_sessions() const {
    return includes_idle() || states_.contains(v1::AI_SESSION_STATE_EXITED) ||
           states_.contains(v1::AI_SESSION_STATE_OOM_KILLED) ||
           attentions_.contains(v1::ATTENTION_ENDED);
  }

 private:
  std::set<int> states_;
  std::set<int> reasons_;
  std::set<int> attentions_;
};

}  // namespace erun::status

#endif  // SERVER_SERVICE_WAIT_GOAL_H_
