#include "client/cli/commands/overview_commands.h"

#include <algorithm>
#include <functional>
#include <iostream>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/time/clock.h"
#include "absl/time/time.h"
#include "client/cli/connect/client.h"
#include "client/cli/connect/follow.h"
#include "client/cli/connect/mirror.h"
#include "client/cli/render/environment_text.h"
#include "client/cli/render/overview_text.h"
#include "client/cli/render/print.h"
#include "client/cli/render/screen.h"
#include "erun/status/v1/service.json.h"
#include "proto/runtime/decoder.h"
#include "server/base/errors.h"
#include "server/base/proto_time.h"
#include "server/base/text.h"
#include "server/home/session_id.h"

namespace erun::status::cli {
namespace {

using OnMessage = std::function<bool(const v1::WatchResponse&)>;
using OnLost = std::function<void(const absl::Status&)>;

Visibility ShownBy(const Invocation& in) {
  return {in.target.tenant, in.target.environment};
}

// For a command that ends before a diagnosis could, or has no use for one.
EdgeOptions WithoutDiagnoses(const Invocation& in) {
  EdgeOptions options = {.bound = in.target};
  options.overview_diagnoses = false;
  return options;
}

absl::StatusOr<v1::Overview> AskOverview(const Invocation& in) {
  v1::GetOverviewRequest request;
  request.set_tenant(in.target.tenant);
  v1::Overview overview;
  absl::Status status = Ask(in, v1::StatusServiceApi::kGetOverview, request,
                            &overview, WithoutDiagnoses(in));
  if (!status.ok()) return status;
  Narrow(ShownBy(in), overview);
  return overview;
}

absl::Status FollowOverview(const Invocation& in, const EdgeOptions& local,
                            absl::Time deadline, const OnMessage& on_message,
                            const OnLost& on_lost) {
  v1::WatchRequest request;
  request.set_tenant(in.target.tenant);
  return Follow(request, deadline,
                {.connect = [&] { return Connect(in, local); },
                 .on_message =
                     [&](v1::WatchResponse message) {
                       Narrow(ShownBy(in), message);
                       return on_message(message);
                     },
                 .on_lost = on_lost});
}

void WarnOfOutage(const absl::Status& cause) {
  std::cerr << "disconnected, trying again: " << Inert(cause.message()) << '\n';
}

std::string ClockTime(absl::Time time) {
  return absl::FormatTime("%H:%M:%S", time, absl::LocalTimeZone());
}

absl::Status Overview(Invocation& in) {
  const absl::StatusOr<v1::Overview> overview = AskOverview(in);
  if (!overview.ok()) return overview.status();
  if (in.json) {
    PrintJson(json::Encode(*overview));
  } else {
    Terminal terminal = Terminal::OfStdout();
    terminal.clip = true;
    std::cout << OverviewText(*overview, absl::Now(), terminal);
  }
  return absl::OkStatus();
}

absl::Status Statusline(Invocation& in) {
  if (in.json) {
    return Error(ErrorCode::kInvalidArgument,
                 "statusline is text only; `erun-status --json` has its data");
  }
  const absl::StatusOr<v1::Overview> overview = AskOverview(in);
  // A status bar shows only stdout, where nothing would look like calm.
  std::cout << (overview.ok() ? StatusLine(*overview, absl::Now())
                              : "agents unknown")
            << '\n';
  return overview.status();
}

absl::Status WatchForever(const Invocation& in, const OnMessage& on_message,
                          const OnLost& on_lost) {
  return FollowOverview(in, {.bound = in.target}, absl::InfiniteFuture(),
                        on_message, on_lost);
}

absl::Status WatchAsJson(const Invocation& in) {
  const auto print = [](const v1::WatchResponse& message) {
    std::cout << InertJson(json::Encode(message)) << '\n';
    return std::cout.flush().good();
  };
  return WatchForever(in, print, WarnOfOutage);
}

absl::Status WatchAsLog(const Invocation& in) {
  Mirror mirror;
  std::map<std::string, std::string> before;
  const auto print = [&](const v1::WatchResponse& message) {
    if (!mirror.Apply(message)) return true;
    const std::string time = ClockTime(absl::Now());
    const auto log = [&](std::string_view name, std::string_view state) {
      std::cout << Inert(absl::StrCat(time, " ", name, ": ", state)) << '\n';
    };
    std::map<std::string, std::string> after = StateLines(mirror.overview());
    for (const auto& [name, state] : after) {
      const auto was = before.extract(name);
      if (was.empty() || was.mapped() != state) log(name, state);
    }
    for (const auto& [name, state] : before) log(name, "removed");
    before = std::move(after);
    return std::cout.flush().good();
  };
  return WatchForever(in, print, WarnOfOutage);
}

absl::Status WatchOnScreen(const Invocation& in) {
  Screen screen;
  Mirror mirror;
  auto overview = std::make_shared<const v1::Overview>();
  absl::Time heard = absl::Now();
  // How far the server's clock is ahead. A message only ever arrives late, so
  // the largest reading is the best.
  absl::Duration skew = -absl::InfiniteDuration();
  const auto show = [&](const Cell& header) {
    screen.Show([overview, header, skew](const Terminal& terminal) {
      return absl::StrCat(
          Table({{header}}, terminal), "\n",
          OverviewText(*overview, absl::Now() + skew, terminal));
    });
  };
  const std::string source =
      in.remote.address.empty() ? "local files" : in.remote.address;
  return WatchForever(
      in,
      [&](const v1::WatchResponse& message) {
        heard = absl::Now();
        skew = std::max(skew, ToTime(message.time()) - heard);
        if (mirror.Apply(message)) {
          overview = std::make_shared<const v1::Overview>(mirror.overview());
          show({"Live from " + source + ". Ctrl-C ends it.", Tone::kDim});
        }
        return true;
      },
      [&](const absl::Status& cause) {
        show({absl::StrCat("Disconnected, trying again. This is as of ",
                           ClockTime(heard), ": ", cause.message()),
              Tone::kBad});
      });
}

absl::Status Watch(Invocation& in) {
  if (in.json) return WatchAsJson(in);
  return Terminal::OfStdout().interactive ? WatchOnScreen(in) : WatchAsLog(in);
}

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

Commands OverviewCommands() {
  return {
      {.name = "",
       .summary = "Tells what each environment is doing, and which AI agents "
                  "are waiting on you",
       .details = R"(
With no command it prints the overview, longest wait first. It reads local files
and needs no server. `erun-status COMMAND --help` tells more of each command.)",
       .action = Overview},
      {.name = "watch",
       .summary = "Keep the overview live",
       .details = R"(
In a terminal it fills the screen. In a pipe it prints a line for each change,
and with --json each message of the stream. If the server goes away it says so,
and connects again.)",
       .action = Watch},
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
      {.name = "statusline",
       .summary = "Print one line for tmux or a prompt",
       .details = R"x(
Example, for ~/.tmux.conf:
  set -g status-right '#(erun-status statusline)'
  set -g status-right-length 60
  set -g status-interval 5)x",
       .action = Statusline},
  };
}

}  // namespace erun::status::cli
