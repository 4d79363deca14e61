#include "client/cli/commands/wait.h"

#include <iostream>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/time/clock.h"
#include "absl/time/time.h"
#include "client/cli/commands/read_overview.h"
#include "client/cli/connect/mirror.h"
#include "client/cli/render/environment_text.h"
#include "client/cli/render/print.h"
#include "erun/status/v1/service.json.h"
#include "proto/runtime/decoder.h"
#include "server/base/errors.h"
#include "server/base/text.h"
#include "server/home/session_id.h"

namespace erun::status::cli {
namespace {

// What `wait` waits for.
class Goal {
 public:
  static absl::StatusOr<Goal> Of(const Invocation& in) {
    Goal goal;
    for (const std::string& list : in.List("--until")) {
      for (const std::string_view name : absl::StrSplit(list, ',')) {
        const absl::StatusOr<int> state = json::ParseEnum(
            v1::AISessionState_descriptor(), Trim(name), "--until");
        if (!state.ok()) return state.status();
        goal.states_.insert(*state);
      }
    }
    goal.id_ = Trim(in.Text("--session"));
    // An empty variable in a script must not turn into "any session".
    if (const std::string problem = SessionIdProblem(goal.id_);
        in.Has("--session") && !problem.empty()) {
      return Error(ErrorCode::kInvalidArgument, problem);
    }
    if (goal.id_.empty() && goal.states_.contains(v1::AI_SESSION_STATE_IDLE)) {
      return Error(
          ErrorCode::kInvalidArgument,
          "--until idle needs --session, since it means that nothing is "
          "recorded; an agent that has finished is awaiting-input");
    }
    return goal;
  }

  // Returns the session that meets the goal, or why none will, or else nothing.
  std::optional<absl::StatusOr<v1::AISessionStatus>> Check(
      const v1::Overview& overview) {
    const v1::AISessionStatus* named = nullptr;
    bool alive = false;
    for (const v1::EnvironmentOverview& environment : overview.environments()) {
      for (const v1::SessionOverview& session : environment.sessions()) {
        const v1::AISessionStatus& status = session.status();
        if (!id_.empty() && status.session_id() != id_) continue;
        if (states_.contains(status.state())) return status;
        if (id_.empty()) continue;
        named = &status;
        alive |= status.state() != v1::AI_SESSION_STATE_EXITED &&
                 status.state() != v1::AI_SESSION_STATE_OOM_KILLED;
      }
    }
    if (named == nullptr && states_.contains(v1::AI_SESSION_STATE_IDLE)) {
      v1::AISessionStatus unrecorded;
      unrecorded.set_session_id(id_);
      unrecorded.set_state(v1::AI_SESSION_STATE_IDLE);
      unrecorded.set_reason("no AI session activity recorded for this id");
      return unrecorded;
    }
    // One that had ended before the wait began may be about to be resumed.
    if (named != nullptr && !alive && could_end_) {
      return Error(ErrorCode::kConflict,
                   absl::StrCat("session ", Quote(id_),
                                " ended first: ", named->reason()));
    }
    could_end_ = alive || named == nullptr;
    return std::nullopt;
  }

 private:
  std::set<int> states_;
  std::string id_;  // Empty for any session.
  bool could_end_ = false;
};

absl::Status Wait(Invocation& in) {
  absl::StatusOr<Goal> goal = Goal::Of(in);
  if (!goal.ok()) return goal.status();
  const absl::Duration timeout =
      in.Duration("--timeout").value_or(absl::InfiniteDuration());
  if (timeout < absl::ZeroDuration()) {
    return Error(ErrorCode::kInvalidArgument, "--timeout must not be negative");
  }
  in.target = in.NamedTarget();

  std::optional<absl::StatusOr<v1::AISessionStatus>> outcome;
  if (timeout == absl::ZeroDuration()) {
    const absl::StatusOr<v1::Overview> overview = AskOverview(in);
    if (!overview.ok()) return overview.status();
    outcome = goal->Check(*overview);
  } else {
    Mirror mirror;
    const auto check = [&](const v1::WatchResponse& message) {
      if (mirror.Apply(message)) outcome = goal->Check(mirror.overview());
      return !outcome.has_value();
    };
    absl::Status status = FollowOverview(
        in, WithoutDiagnoses(in), absl::Now() + timeout, check, WarnOfOutage);
    if (!status.ok() && !absl::IsDeadlineExceeded(status)) return status;
  }
  if (!outcome.has_value()) {
    return absl::DeadlineExceededError(
        absl::StrCat(in.Has("--session")
                         ? "session " + Quote(in.Text("--session")) + " was not"
                         : "no session was",
                     " ", absl::StrJoin(in.List("--until"), ","), " within ",
                     in.Text("--timeout")));
  }
  if (!outcome->ok()) return outcome->status();
  if (in.json) {
    PrintJson(json::Encode(**outcome));
  } else {
    std::cout << Inert(SessionText(**outcome)) << '\n';
  }
  return absl::OkStatus();
}

}  // namespace

Commands WaitCommands() {
  return {
      {.name = "wait",
       .summary = "Wait until an AI session is in a state",
       .details = R"(
It prints the session and exits with 0, at once if the state holds already. It
fails at the timeout, or if the named session ends first.

Examples:
  erun-status wait --until awaiting-input && notify-send 'An agent needs you'
  erun-status wait --session s1 --until exited,oom-killed --timeout 1h)",
       .flags = {{"--until", "STATE",
                  "busy, awaiting-input, exited, oom-killed or idle; several "
                  "with commas",
                  Flag::kList, /*required=*/true},
                 {"--session", "ID", "The session (default any)"},
                 {"--timeout", "DURATION",
                  "When to give up (default never); 0 looks just once",
                  Flag::kDuration}},
       .action = Wait},
  };
}

}  // namespace erun::status::cli
