#include "client/cli/commands/exit_commands.h"

#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstdlib>
#include <iostream>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "client/cli/child.h"
#include "server/base/attempt.h"
#include "server/base/errors.h"
#include "server/base/text.h"
#include "server/home/json.h"
#include "server/home/paths.h"
#include "server/home/session_files.h"

namespace erun::status::cli {
namespace {

// Records the end of the sessions that ran under one command.
class ExitReport {
 public:
  ExitReport(std::string mark, Instant began, const ChildEnd& end)
      : mark_(std::move(mark)), began_(began), end_(end) {}

  // A hook may have been told any environment, so this looks in all.
  void ForHookedSessions() const {
    for (const Target& target : ActivityTargets()) {
      const SessionFiles files(ActivityFolder(target));
      for (const std::string& id : files.Ids()) {
        const std::optional<SessionRecord> seen = files.ReadOrSkip(id);
        if (!seen || !IsMarked(*seen)) continue;
        // A launcher's own child may take a moment to follow it.
        while (AgentLives(*seen) && absl::Now() < patience_) {
          absl::SleepFor(absl::Milliseconds(20));
        }
        files.Update(id, [&](std::optional<SessionRecord> record) {
          return record && IsMarked(*record) ? End(*std::move(record))
                                             : std::nullopt;
        });
      }
    }
  }

  void ForNamedSession(const Target& target, const std::string& id) const {
    SessionFiles(ActivityFolder(target))
        .Update(id, [&](std::optional<SessionRecord> last) {
          SessionRecord record = std::move(last).value_or(SessionRecord());
          if (record.IsOver() && record.at < began_) {
            record = {.tool = record.tool};  // That was an earlier run's end.
          }
          return End(std::move(record));
        });
  }

 private:
  bool IsMarked(const SessionRecord& record) const {
    return record.memory && record.memory->run == mark_;
  }

  // It does if it was sent to the background, or resumed elsewhere. Where only
  // shells ran the hook, it took this process for the agent.
  static bool AgentLives(const SessionRecord& record) {
    if (record.IsOver() || !record.memory) return false;
    const ProcessId& agent = record.memory->agent;
    return IsInOurNamespace(agent) && agent.pid != getpid() && !HasEnded(agent);
  }

  bool WasOomKilled(const SessionRecord& record) const {
    // A launcher, such as Gemini's, may fail in its own way when the agent
    // dies.
    const bool launcher_failed = end_.code != 0 && !record.IsOver() &&
                                 record.memory &&
                                 record.memory->agent.pid != end_.pid;
    if (end_.code != 128 + SIGKILL && !launcher_failed) return false;
    // The hook knows better if the agent was in a cgroup other than ours.
    const bool moved = record.memory && !record.memory->oom.file.empty() &&
                       record.memory->oom.file != end_.oom.file();
    return moved ? OomWatch(record.memory->oom).SawKill() : end_.oom.SawKill();
  }

  // Whether the end that a hook or the server recorded was this one.
  bool LacksOurCode(const SessionRecord& record) const {
    return !record.exit_code && record.at &&
           ended_ < *record.at + std::chrono::seconds(10) &&
           record.exit_reason != "clear" && record.exit_reason != "resume";
  }

  std::optional<SessionRecord> End(SessionRecord record) const {
    if (AgentLives(record) || (record.IsOver() && !LacksOurCode(record))) {
      return std::nullopt;
    }
    const std::string said = record.IsOver() ? record.exit_reason : "";
    record.End(Instant::Now(), end_.code,
               WasOomKilled(record) ? kOomReason : said);
    return record;
  }

  const std::string mark_;
  const Instant began_;
  const Instant ended_ = Instant::Now();
  const absl::Time patience_ = absl::Now() + absl::Seconds(1);
  const ChildEnd& end_;
};

void WarnIfFailed(const absl::Status& status) {
  if (status.ok()) return;
  std::cerr << "erun-status: " << Printable(status.message()) << '\n';
}

absl::Status Run(Invocation& in) {
  const Target target = in.LocalTarget();
  const std::string session(Trim(in.Text("--session")));
  if (const std::string problem = SessionIdProblem(session);
      in.Has("--session") && !problem.empty()) {
    return Error(ErrorCode::kInvalidArgument, problem);
  }
  if (absl::Status usable = Attempt([&] { CheckTarget(target); });
      !usable.ok()) {
    return usable;
  }

  const Instant began = Instant::Now();
  const std::string mark = absl::StrCat(getpid(), "@", began.Format());
  setenv(kRunVariable, mark.c_str(), /*replace=*/1);
  // The hooks under us follow our flags, unless they have their own.
  for (const auto& [name, value] :
       {std::pair("ERUN_TENANT", in.target.tenant),
        std::pair("ERUN_ENVIRONMENT", in.target.environment)}) {
    if (!value.empty()) setenv(name, value.c_str(), /*replace=*/1);
  }
  const ChildEnd end = RunChild(in.List("COMMAND"));

  // Whatever fails here, the exit status stays the command's.
  WarnIfFailed(end.not_started);
  const ExitReport report(mark, began, end);
  WarnIfFailed(Attempt([&] { report.ForHookedSessions(); }));
  if (!session.empty()) {
    WarnIfFailed(Attempt([&] { report.ForNamedSession(target, session); }));
  }
  if (end.signal != 0) DieOf(end.signal);
  in.exit_status = end.code;
  return absl::OkStatus();
}

absl::Status Prune(const Invocation& in) {
  const absl::Duration age =
      in.Duration("--older-than").value_or(absl::ZeroDuration());
  if (age < absl::ZeroDuration()) {
    return Error(ErrorCode::kInvalidArgument,
                 "--older-than must not be negative");
  }
  const bool dry_run = in.Has("--dry-run");
  // With no age, also a session whose end is dated by a clock that ran ahead.
  const absl::Time before =
      in.Has("--older-than") ? absl::Now() - age : absl::InfiniteFuture();
  const absl::StatusOr<std::vector<std::string>> ids = Attempt([&] {
    return SessionFiles(ActivityFolder(in.LocalTarget()))
        .Prune(ToInstant(before), dry_run);
  });
  if (!ids.ok()) return ids.status();

  if (in.json) {
    std::vector<JsonBuilder> sessions;
    for (const std::string& id : *ids) {
      sessions.emplace_back().String("sessionId", id);
    }
    std::cout << JsonBuilder::Array(sessions) << '\n';
    return absl::OkStatus();
  }
  std::cout << (dry_run ? "would remove " : "removed ") << ids->size()
            << (ids->size() == 1 ? " ended session\n" : " ended sessions\n");
  for (const std::string& id : *ids) std::cout << "  " << Printable(id) << '\n';
  return absl::OkStatus();
}

}  // namespace

Commands ExitCommands() {
  return {
      {.name = "run",
       .summary = "Run an agent, and report how it ended",
       .details =
           "The terminal, signals and exit status pass through. Each session "
           "whose hooks\nfired under the command gets its exit code, and "
           "`oom` if the kernel killed it\nfor lack of memory.\n\nExample:\n"
           "  erun-status run -- claude --continue",
       .flags = {{"--session", "ID",
                  "Report this session's exit too, even if no hook fires"},
                 {"COMMAND", "", "The command and its arguments, after --",
                  Flag::kList, true}},
       .action = Run,
       .local_only = true},
      {.name = "activity ai-session prune",
       .summary = "Remove the sessions that have ended",
       .flags = {{"--older-than", "DURATION",
                  "Only those that ended at least this long ago",
                  Flag::kDuration},
                 {"--dry-run", "", "List them, and remove nothing",
                  Flag::kSwitch}},
       .action = Prune,
       .local_only = true},
  };
}

}  // namespace erun::status::cli
