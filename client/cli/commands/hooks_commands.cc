#include "client/cli/commands/hooks_commands.h"

#include <unistd.h>

#include <filesystem>
#include <iostream>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/time/clock.h"
#include "client/cli/render/text.h"
#include "server/agents/agent.h"
#include "server/agents/failure_log.h"
#include "server/agents/installer/hook_settings.h"
#include "server/agents/tools/tools.h"
#include "server/base/attempt.h"
#include "server/base/errors.h"
#include "server/base/text.h"
#include "server/home/json.h"
#include "server/home/paths.h"
#include "server/home/session_files.h"
#include "server/platform/process.h"

namespace erun::status::cli {
namespace {

using agents::Agent;

absl::StatusOr<const Agent*> AgentNamed(const std::string& name) {
  if (const Agent* agent = agents::FindAgent(name)) return agent;
  std::vector<std::string_view> names;
  for (const Agent* agent : agents::Agents()) names.push_back(agent->name);
  return Error(ErrorCode::kInvalidArgument,
               absl::StrCat("unknown tool ", Quote(name), ": pass one of ",
                            absl::StrJoin(names, ", ")));
}

// Tools run hooks with a PATH of their own, so the command names it in full.
absl::StatusOr<std::string> FindHookProgram() {
  std::string path =
      std::filesystem::path(OwnProgramPath()).replace_filename(kHookProgram);
  if (access(path.c_str(), X_OK) == 0) return path;
  return Error(ErrorCode::kNotFound,
               path + " is missing: it belongs beside erun-status");
}

void Warn(const Agent& agent, const HookSettings& settings) {
  const auto warn = [](const std::string& message) {
    std::cerr << "warning: " << Printable(message) << '\n';
  };
  if (settings.HasErunsHooks()) {
    warn(settings.path() +
         " also has erun's own hooks (`activity ai-session`). The two "
         "overwrite each other's reports, so keep only one.");
  }
  if (settings.HooksAreOff()) warn(settings.path() + " turns all hooks off.");
  for (const std::string& command : settings.OurCommands()) {
    const std::string program = ProgramOf(command);
    if (program.starts_with('/') && access(program.c_str(), X_OK) != 0) {
      warn(absl::StrCat(program, " is gone. Run `erun-status hooks install ",
                        agent.name, "` again."));
    }
  }
}

// The start of every --json answer.
JsonBuilder Describe(const Agent& agent, const HookSettings& settings) {
  const std::vector<std::string> commands = settings.OurCommands();
  return JsonBuilder()
      .String("tool", agent.name)
      .String("settings", settings.path())
      .Raw("installed", settings.MissingEvents().empty() ? "true" : "false")
      .String("command", commands.empty() ? "" : commands.front());
}

absl::Status Install(const Agent& agent, const Target& target,
                     HookSettings& settings) {
  if (absl::Status usable =
          Attempt([&] { CheckTarget(status::LocalTarget(target)); });
      !usable.ok()) {
    return usable;
  }
  const absl::StatusOr<std::string> program = FindHookProgram();
  if (!program.ok()) return program.status();
  settings.Install(HookCommand(*program, agent, target));
  return absl::OkStatus();
}

absl::Status Edit(const Invocation& in, bool install) {
  const absl::StatusOr<const Agent*> found = AgentNamed(in.Text("TOOL"));
  if (!found.ok()) return found.status();
  const Agent& agent = **found;
  absl::StatusOr<HookSettings> settings = HookSettings::Load(agent);
  if (!settings.ok()) return settings.status();

  const std::string before = settings->text();
  absl::Status status;
  if (install) {
    status = Install(agent, in.target, *settings);
  } else {
    settings->Uninstall();
  }
  const bool changed = settings->text() != before;
  const bool dry_run = in.Has("--dry-run");
  if (changed && !dry_run) status = settings->Save();
  if (!status.ok()) return status;

  if (install) Warn(agent, *settings);
  const std::string path = Printable(settings->path());
  if (in.json) {
    std::cout << Describe(agent, *settings)
                     .Raw("changed", changed ? "true" : "false")
                     .Text()
              << '\n';
  } else if (!changed) {
    std::cout << "The hooks are " << (install ? "already" : "not") << " in "
              << path << ".\n";
  } else if (dry_run) {
    std::cout << "Would write " << path << " as:\n" << settings->text();
  } else if (install) {
    std::cout << "Installed the hooks in " << path << ".\n";
  } else {
    std::cout << "Removed the hooks from " << path << ".\n";
  }
  if (install && !dry_run && !in.json) {
    std::cout << "Next: " << agent.settings.after_install
              << "\nThen `erun-status hooks status " << agent.name
              << "` shows whether events arrive.\n";
  }
  return absl::OkStatus();
}

struct Sighting {
  Target target;
  SessionRecord record;
};

// Finds the newest record that this tool's hook wrote.
std::optional<Sighting> LastEvent(const Agent& agent, const Visibility& shown) {
  std::optional<Sighting> last;
  for (const Target& target : ActivityTargets()) {
    if (!shown.Shows(target)) continue;
    const SessionFiles files(ActivityFolder(target));
    for (const std::string& id : files.Ids()) {
      const std::optional<SessionRecord> record = files.ReadOrSkip(id);
      if (record && record->memory && record->at &&
          record->tool == agent.name &&
          (!last || last->record.at < record->at)) {
        last = {target, *record};
      }
    }
  }
  return last;
}

std::string LastFailure() {
  const std::string log = ReadFile(agents::FailureLogPath()).value_or("");
  const std::string_view lines = Trim(log);
  return std::string(lines.substr(lines.rfind('\n') + 1));
}

std::string StatusJson(const Agent& agent, const HookSettings& settings,
                       const std::optional<Sighting>& last) {
  JsonBuilder json = Describe(agent, settings);
  if (last) {
    json.Object("lastEvent",
                JsonBuilder()
                    .String("tenant", last->target.tenant)
                    .String("environment", last->target.environment)
                    .String("sessionId", last->record.id)
                    .String("event", last->record.event)
                    .Time("at", Instant{last->record.at->seconds}));
  }
  return json.String("lastFailure", LastFailure()).Text() + '\n';
}

std::string StatusText(const Agent& agent, const HookSettings& settings,
                       const std::optional<Sighting>& last) {
  const std::vector<std::string> commands = settings.OurCommands();
  const std::vector<std::string_view> missing = settings.MissingEvents();
  Cell state = {"installed", Tone::kGood};
  if (!missing.empty()) {
    state = {absl::StrCat(commands.empty()
                              ? "not installed"
                              : "missing for " + absl::StrJoin(missing, ", "),
                          "; run `erun-status hooks install ", agent.name, "`"),
             Tone::kWarn};
  }
  std::vector<Row> rows = {{{"hooks:"}, state},
                           {{"settings:"}, {settings.path()}}};
  for (const std::string& command : commands) {
    rows.push_back({{"command:"}, {command}});
  }
  rows.push_back(
      {{"last event:"},
       {last ? absl::StrCat(last->record.event, ", ",
                            Brief(absl::Now() - ToTime(last->record.at)),
                            " ago, from session ", last->record.id, " in ",
                            last->target.tenant, "/", last->target.environment)
             : "none has arrived"}});
  if (!last && missing.empty()) {
    rows.push_back({{"next:"}, {std::string(agent.settings.after_install)}});
  }
  if (const std::string failure = LastFailure(); !failure.empty()) {
    rows.push_back({{"last failure:"}, {failure, Tone::kWarn}});
    rows.push_back({{"log:"}, {agents::FailureLogPath()}});
  }
  Terminal terminal = Terminal::OfStdout();
  terminal.columns = 0;  // A path is of no use once it is cut.
  return Table(rows, terminal);
}

absl::Status ShowStatus(const Invocation& in) {
  const absl::StatusOr<const Agent*> agent = AgentNamed(in.Text("TOOL"));
  if (!agent.ok()) return agent.status();
  const absl::StatusOr<HookSettings> settings = HookSettings::Load(**agent);
  if (!settings.ok()) return settings.status();
  Warn(**agent, *settings);
  return Attempt([&] {
    const std::optional<Sighting> last =
        LastEvent(**agent, {in.target.tenant, in.target.environment});
    std::cout << (in.json ? StatusJson : StatusText)(**agent, *settings, last);
  });
}

}  // namespace

Commands HooksCommands() {
  const Flag tool = {"TOOL", "", "claude, codex or gemini", Flag::kText, true};
  const Flag dry_run = {"--dry-run", "", "Show the result, and write nothing",
                        Flag::kSwitch};
  return {
      {.name = "hooks", .summary = "Have an AI tool report what it is doing"},
      {.name = "hooks install",
       .summary = "Add our hooks to a tool's user settings",
       .details =
           "Everything else in the file is kept. --tenant and --environment "
           "are written\ninto the hook's command; without them it takes "
           "ERUN_TENANT and\nERUN_ENVIRONMENT from the tool, else local/host.",
       .flags = {tool, dry_run},
       .action = [](Invocation& in) { return Edit(in, /*install=*/true); },
       .local_only = true},
      {.name = "hooks uninstall",
       .summary = "Remove our hooks, and nothing else",
       .flags = {tool, dry_run},
       .action = [](Invocation& in) { return Edit(in, /*install=*/false); },
       .local_only = true},
      {.name = "hooks status",
       .summary = "Show whether hooks are in and events arrive",
       .flags = {tool},
       .action = ShowStatus,
       .local_only = true},
  };
}

}  // namespace erun::status::cli
