#include "client/cli/commands/wait.h"

#include <algorithm>
#include <iostream>
#include <set>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/time/clock.h"
#include "absl/time/time.h"
#include "client/cli/commands/read_overview.h"
#include "client/cli/connect/client.h"
#include "client/cli/connect/follow.h"
#include "client/cli/render/environment_text.h"
#include "client/cli/render/overview_text.h"
#include "client/cli/render/print.h"
#include "erun/status/v1/service.json.h"
#include "server/base/errors.h"
#include "server/base/text.h"

namespace erun::status::cli {
namespace {

// Calls the RPC again and again, each time from where the last call got to.
class Waiter {
 public:
  Waiter(const Invocation& in, absl::Duration timeout)
      : deadline_(absl::Now() + timeout),
        // A single look may take as long as any call.
        give_up_(timeout == absl::ZeroDuration()
                     ? absl::InfiniteFuture()
                     : deadline_ + absl::Seconds(1)) {
    const Target target = in.NamedTarget();
    request_.set_tenant(target.tenant);
    request_.set_environment(target.environment);
    request_.set_owner(OwnerOf(in));
    request_.set_until(absl::StrJoin(in.List("--until"), ","));
    request_.set_session(in.Text("--session"));
    request_.set_after(in.Text("--after"));
  }

  absl::Time deadline() const { return deadline_; }
  const v1::WaitResponse& response() const { return response_; }

  absl::Status Use(Client& client, bool& heard) {
    // The first call returns at once, so that its warnings are not held back.
    for (absl::Duration hold;;
         hold = std::min(deadline_ - absl::Now(), kHold)) {
      request_.set_timeout(
          absl::FormatDuration(std::max(hold, absl::ZeroDuration())));
      absl::Status status = client.Ask(v1::StatusServiceApi::kWait, request_,
                                       &response_, give_up_);
      // A server that holds too many calls has not gone away.
      if (absl::IsResourceExhausted(status)) heard = false;
      if (!status.ok()) return status;
      heard = true;
      if (response_.outcome() != v1::WAIT_OUTCOME_PENDING) return status;
      for (const std::string& warning : response_.warnings()) {
        if (warned_.insert(warning).second) Warn(warning);
      }
      if (absl::Now() >= deadline_) return absl::DeadlineExceededError("");
      request_.set_after(response_.cursor());
    }
  }

 private:
  // Less than the silence after which a server is taken for lost.
  static constexpr absl::Duration kHold = absl::Seconds(30);

  const absl::Time deadline_;
  const absl::Time give_up_;
  v1::WaitRequest request_;
  v1::WaitResponse response_;
  std::set<std::string> warned_;
};

// The contract's status, with the keys that say more of it beside its own.
std::string WaitJson(const v1::WaitResponse& response) {
  const v1::SessionOverview& session = response.session();
  std::string status = json::Encode(session.status());
  status.back() = ',';
  json::Writer out;
  out.Raw(status);
  const auto add = [&out](std::string_view key, std::string_view text) {
    if (text.empty()) return;
    out.Key(key);
    out.String(text);
  };
  add("waitReason", Spelling(session.wait_reason()));
  if (session.background_tasks() > 0) {
    out.Key("backgroundTasks");
    out.Int(session.background_tasks());
  }
  add("endReason", Spelling(session.end_reason()));
  add("owner", session.owner());
  add("cursor", response.cursor());
  out.Close('}');
  return std::string(out.json());
}

// The service names a request's fields, which here are flags.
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
  // Not bound, since a bound environment exists whatever its name.
  const absl::Status status =
      Follow(in, WithoutDiagnoses({}), waiter.deadline(),
             {.use = [&waiter](Client& client, bool& heard) {
               return waiter.Use(client, heard);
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
    PrintJson(WaitJson(waiter.response()));
  } else {
    std::cout << Inert(SessionText(session.status()) + BackgroundNote(session))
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
                  "busy, awaiting-input, exited, oom-killed or idle; started, "
                  "finished, permission, question or error; or needs-you, for "
                  "any wait but started. Several with commas",
                  Flag::kList, /*required=*/true},
                 {"--session", "ID",
                  "The session (default any); a UUID's first eight characters "
                  "will do"},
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
