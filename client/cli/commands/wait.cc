// The `wait` command, which blocks until an AI session is in a given state.

#include <algorithm>
#include <iostream>
#include <set>
#include <string>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/time/clock.h"
#include "absl/time/time.h"
#include "client/cli/commands/commands.h"
#include "client/cli/commands/read_overview.h"
#include "client/cli/connect/client.h"
#include "client/cli/connect/follow.h"
#include "client/cli/render/environment_text.h"
#include "client/cli/render/overview_text.h"
#include "client/cli/render/print.h"
#include "erun/output/v1/output.json.h"
#include "erun/status/v1/service.json.h"
#include "server/base/errors.h"
#include "server/base/text.h"
#include "server/service/wait_goal.h"

namespace erun::status::cli {
namespace {

// Long-polls the Wait RPC until the RPC has a result. Each call continues from
// the previous call's cursor in the event log, so a reconnection misses no
// event.
class Waiter {
 public:
  Waiter(const Invocation& in, absl::Duration timeout)
      : deadline_(absl::Now() + timeout),
        // With --timeout 0 there is exactly one call, and the client's default
        // timeout applies to it.
        call_deadline_(timeout == absl::ZeroDuration()
                           ? absl::InfiniteFuture()
                           : deadline_ + absl::Seconds(1)) {
    const Target target = in.NamedTarget();
    request_.set_tenant(target.tenant);
    request_.set_environment(target.environment);
    // With --mine, only the caller's own sessions on a hosted server count.
    request_.set_owner(OwnerOf(in));
    request_.set_until(absl::StrJoin(in.List("--until"), ","));
    request_.set_session(in.Text("--session"));
    request_.set_after(in.Text("--after"));
  }

  absl::Time deadline() const { return deadline_; }
  const v1::WaitResponse& response() const { return response_; }

  // Polls over one connection until there is a result, an error or a timeout.
  // Sets `server_answered` once a call succeeds.
  absl::Status Use(Client& client, bool& server_answered) {
    // The first call returns at once, so that its warnings are not held back.
    for (absl::Duration poll_timeout;;
         poll_timeout = std::min(deadline_ - absl::Now(), kPollTimeout)) {
      request_.set_timeout(
          absl::FormatDuration(std::max(poll_timeout, absl::ZeroDuration())));
      absl::Status status = client.Ask(v1::StatusServiceApi::kWait, request_,
                                       &response_, call_deadline_);
      // Follow() warns of an outage if a server had answered and then fails. A
      // server at its limit of long polls is no outage, so the flag is cleared.
      if (absl::IsResourceExhausted(status)) server_answered = false;
      if (!status.ok()) return status;
      server_answered = true;
      if (response_.outcome() != v1::WAIT_OUTCOME_PENDING) return status;
      for (const std::string& warning : response_.warnings()) {
        if (warned_.insert(warning).second) Warn(warning);
      }
      if (absl::Now() >= deadline_) return absl::DeadlineExceededError("");
      request_.set_after(response_.cursor());
    }
  }

 private:
  // How long the server may keep one long poll open. This is shorter than the
  // idle timeout after which the client treats the server as unreachable.
  static constexpr absl::Duration kPollTimeout = absl::Seconds(30);

  // When the whole wait ends, and the slightly later limit for each RPC, which
  // leaves time for the last poll's answer to arrive.
  const absl::Time deadline_;
  const absl::Time call_deadline_;
  v1::WaitRequest request_;
  v1::WaitResponse response_;
  std::set<std::string> warned_;
};

// Flattens the response into the object that --json prints.
output::v1::WaitResult ResultOf(const v1::WaitResponse& response) {
  const v1::SessionOverview& session = response.session();
  const v1::AISessionStatus& status = session.status();
  output::v1::WaitResult result;
  result.set_session_id(status.session_id());
  result.set_tool(status.tool());
  result.set_state(status.state());
  result.set_reason(status.reason());
  if (status.has_last_activity()) {
    *result.mutable_last_activity() = status.last_activity();
  }
  if (status.has_exit_code()) result.set_exit_code(status.exit_code());
  result.set_wait_reason(session.wait_reason());
  result.set_background_tasks(session.background_tasks());
  result.set_end_reason(session.end_reason());
  result.set_owner(session.owner());
  result.set_cursor(response.cursor());
  result.set_attention(session.attention());
  result.set_short_id(session.short_id());
  result.set_error_kind(session.error_kind());
  result.set_title(session.title());
  result.set_message(session.message());
  return result;
}

// Rewrites the service's error to name this command's flags in place of the
// request's fields.
absl::Status WithFlagNames(const absl::Status& error) {
  if (!absl::IsInvalidArgument(error)) return error;
  return Error(ErrorCode::kInvalidArgument,
               absl::StrReplaceAll(error.message(), {{"`until`", "--until"},
                                                     {"`session`", "--session"},
                                                     {"`after`", "--after"}}));
}

absl::Status Wait(Invocation& in) {
  const absl::Duration timeout =
      in.Duration("--timeout").value_or(absl::InfiniteDuration());
  if (timeout < absl::ZeroDuration()) {
    return Error(ErrorCode::kInvalidArgument, "--timeout must not be negative");
  }
  // An empty variable in a script must not turn into "any session".
  if (in.Has("--session") && Trim(in.Text("--session")).empty()) {
    return Error(ErrorCode::kInvalidArgument, "AI session id is required");
  }
  Waiter waiter(in, timeout);
  // With no --server, the CLI runs the service in its own process, with these
  // options. It need not run helm or kubectl to diagnose deploys. It is not
  // restricted to the named environment, because it would then assume that the
  // environment exists, and not warn of a misspelled name.
  EdgeOptions local_options = WithoutDiagnoses(/*bound=*/{});
  // The service reports an invalid goal, so that error is ignored here.
  const absl::StatusOr<WaitGoal> goal =
      WaitGoal::Parse(absl::StrJoin(in.List("--until"), ","));
  if (goal.ok() && !goal->needs_ended_sessions()) {
    // Skip the files of ended sessions, of which there may be thousands.
    local_options.read_ended = absl::ZeroDuration();
  }
  // Follow() calls `use` with a client, and again after each lost connection.
  const absl::Status status =
      Follow(in, local_options, waiter.deadline(),
             {.use = [&waiter](Client& client, bool& server_answered) {
               return waiter.Use(client, server_answered);
             }});
  if (absl::IsDeadlineExceeded(status)) {
    return absl::DeadlineExceededError(
        absl::StrCat(in.Has("--session")
                         ? "session " + Quote(in.Text("--session")) + " was not"
                         : "no session was",
                     " ", absl::StrJoin(in.List("--until"), ","), " within ",
                     in.Text("--timeout")));
  }
  if (!status.ok()) return WithFlagNames(status);

  const v1::SessionOverview& session = waiter.response().session();
  if (waiter.response().outcome() == v1::WAIT_OUTCOME_ENDED) {
    return Error(ErrorCode::kConflict,
                 absl::StrCat("session ", Quote(session.status().session_id()),
                              " ended first: ", session.status().reason()));
  }
  if (in.json) {
    PrintJson(ResultOf(waiter.response()));
  } else {
    std::cout << EscapeControls(absl::StrCat(SessionText(session.status()),
                                             BackgroundNote(session)))
              << '\n';
  }
  return absl::OkStatus();
}

}  // namespace

Commands WaitCommands() {
  return {
      {.name = "wait",
       .summary = "Wait until an AI session is in a state",
       .details = R"(
It prints the session and exits with 0. With --after, only what happens after
that cursor counts; without it, so does a state that holds already. It fails at
the timeout, or if the named session ends first.

Examples:
  erun-status wait --until needs-you && notify-send 'An agent needs you'
  erun-status wait --session s1 --after "$at" --until finished,error
  erun-status wait --session s1 --until exited,oom-killed --timeout 1h)",
       .flags = {{"--until", "STATE",
                  "An attention: blocked, failed, done, working, resting, "
                  "stale or ended; needs-you, for blocked or done; a state: "
                  "busy, awaiting-input, exited, oom-killed or idle; or a "
                  "reason: started, finished, permission, question or error. "
                  "Several with commas",
                  Flag::kList, /*required=*/true},
                 {"--session", "ID",
                  "The session (default any): its id, short id, label or "
                  "branch, or a unique prefix of its id"},
                 {"--after", "CURSOR", "What `erun-status cursor` printed",
                  Flag::kNonBlank},
                 {"--timeout", "DURATION",
                  "When to give up (default never); 0 looks just once",
                  Flag::kDuration},
                 kMine},
       .action = Wait},
  };
}

}  // namespace erun::status::cli
