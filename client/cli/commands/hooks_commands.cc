#include "client/cli/commands/hooks_commands.h"

#include <iostream>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/time/clock.h"
#include "client/cli/commands/mcp.h"
#include "client/cli/render/text.h"
#include "server/agents/failure_log.h"
#include "server/agents/installer/installer.h"
#include "server/agents/installer/last_event.h"
#include "server/agents/tools/tools.h"
#include "server/base/attempt.h"
#include "server/base/errors.h"
#include "server/base/text.h"
#include "server/home/json.h"

namespace erun::status::cli {
namespace {

using agents::Agent;
using agents::Finding;
using agents::HookReport;
using agents::LastEvent;

const std::string& ToolNames() {
  static const std::string names = absl::StrJoin(
      agents::Agents(), ", ",
      [](std::string* out, const Agent* agent) { *out += agent->name; });
  return names;
}

absl::StatusOr<const Agent*> AgentOf(const Invocation& in) {
  if (const Agent* agent = agents::FindAgent(in.Text("TOOL"))) return agent;
  return Error(ErrorCode::kInvalidArgument,
               absl::StrCat("unknown tool ", Quote(in.Text("TOOL")),
                            ": pass one of ", ToolNames()));
}

std::vector<JsonBuilder> ToJson(const std::vector<Finding>& findings) {
  std::vector<JsonBuilder> objects;
  objects.reserve(findings.size());
  for (const auto& [code, message] : findings) {
    objects.push_back(
        JsonBuilder().String("code", code).String("message", message));
  }
  return objects;
}

// The start of every --json answer.
JsonBuilder ToJson(const Agent& agent, const HookReport& report) {
  return JsonBuilder()
      .String("tool", agent.name)
      .String("settings", report.path)
      .Raw("installed", report.missing.empty() ? "true" : "false")
      .String("command", report.commands.empty() ? "" : report.commands.front())
      .String("toolVersion", report.tool_version)
      .Objects("problems", ToJson(report.problems))
      .Objects("notes", ToJson(report.notes));
}

void Warn(const HookReport& report) {
  for (const Finding& problem : report.problems) {
    std::cerr << "warning: " << Inert(problem.message) << '\n';
  }
}

absl::Status Edit(const Invocation& in, bool install) {
  const absl::StatusOr<const Agent*> found = AgentOf(in);
  if (!found.ok()) return found.status();
  const Agent& agent = **found;
  const bool dry_run = in.Has("--dry-run");
  const absl::StatusOr<HookReport> report =
      install ? InstallHooks(agent, {in.target, McpTarget(), dry_run})
              : UninstallHooks(agent, {.dry_run = dry_run});
  if (!report.ok()) return report.status();

  Warn(*report);
  if (in.json) {
    std::cout << InertJson(
                     ToJson(agent, *report)
                         .Raw("changed", report->changed ? "true" : "false")
                         .Text())
              << '\n';
    return absl::OkStatus();
  }
  const std::string path = Inert(report->path);
  if (report->changed && dry_run) {
    std::cout << "Would write " << path << " as:\n" << report->text;
  } else if (install) {
    std::cout << (report->changed ? "Installed the hooks in "
                                  : "The hooks are already in ")
              << path << ".\n";
  } else if (!report->commands.empty()) {
    std::cout << "Some hooks are still in " << path << ".\n";
  } else {
    std::cout << (report->changed ? "Removed the hooks from "
                                  : "The hooks are not in ")
              << path << ".\n";
  }
  for (const Finding& note : report->notes) {
    std::cout << "Note: " << Inert(note.message) << '\n';
  }
  if (install && report->changed && !dry_run) {
    std::cout << "Next: " << agent.settings.after_install
              << "\nThen `erun-status hooks status " << agent.name
              << "` shows whether events arrive.\n";
  }
  return absl::OkStatus();
}

std::string StatusJson(const Agent& agent, const HookReport& report,
                       const std::optional<LastEvent>& last) {
  JsonBuilder json = ToJson(agent, report);
  if (last) {
    json.Object("lastEvent",
                JsonBuilder()
                    .String("tenant", last->target.tenant)
                    .String("environment", last->target.environment)
                    .String("sessionId", last->session_id)
                    .String("event", last->event)
                    .Time("at", Instant{last->at.seconds}));
  }
  return InertJson(json.String("lastFailure", agents::LastFailure()).Text()) +
         '\n';
}

Cell StateOf(const Agent& agent, const HookReport& report) {
  if (!report.missing.empty()) {
    return {
        absl::StrCat(report.commands.empty()
                         ? "not installed"
                         : "missing for " + absl::StrJoin(report.missing, ", "),
                     "; run `erun-status hooks install ", agent.name, "`"),
        Tone::kWarn};
  }
  if (report.problems.empty()) return {"installed", Tone::kGood};
  return {"installed, but some or all may not fire", Tone::kBad};
}

std::string StatusText(const Agent& agent, const HookReport& report,
                       const std::optional<LastEvent>& last) {
  std::vector<Row> rows = {{{"hooks:"}, StateOf(agent, report)}};
  for (const Finding& problem : report.problems) {
    rows.push_back({{"problem:"}, {problem.message, Tone::kBad}});
  }
  rows.push_back({{"settings:"}, {report.path}});
  for (const std::string& command : report.commands) {
    rows.push_back({{"command:"}, {command}});
  }
  rows.push_back(
      {{"version:"},
       {report.tool_version.empty()
            ? absl::StrCat("unknown, as `", agent.name,
                           " --version` gave none; ",
                           agent.settings.min_version, " or later is needed")
            : report.tool_version}});
  rows.push_back(
      {{"last event:"},
       {last ? absl::StrCat(last->event, ", ",
                            Brief(absl::Now() - ToTime(last->at)),
                            " ago, from session ", last->session_id, " in ",
                            last->target.tenant, "/", last->target.environment)
             : "none has arrived"}});
  if (!last && report.missing.empty() && report.problems.empty()) {
    rows.push_back({{"next:"}, {std::string(agent.settings.after_install)}});
  }
  if (const std::string failure = agents::LastFailure(); !failure.empty()) {
    rows.push_back({{"last failure:"}, {failure, Tone::kWarn}});
    rows.push_back({{"log:"}, {agents::FailureLogPath()}});
  }
  for (const Finding& note : report.notes) {
    rows.push_back({{"note:"}, {note.message}});
  }
  Terminal terminal = Terminal::OfStdout();
  terminal.columns = 0;  // A path is of no use once it is cut.
  return Table(rows, terminal);
}

absl::Status ShowStatus(const Invocation& in) {
  const absl::StatusOr<const Agent*> agent = AgentOf(in);
  if (!agent.ok()) return agent.status();
  const absl::StatusOr<HookReport> report =
      InspectHooks(**agent, {.default_target = McpTarget()});
  if (!report.ok()) return report.status();
  // On a terminal the answer itself shows them.
  if (!Terminal::OfStdout().interactive) Warn(*report);
  return Attempt([&] {
    const std::optional<LastEvent> last = agents::FindLastEvent(
        (*agent)->name, {in.target.tenant, in.target.environment});
    std::cout << (in.json ? StatusJson : StatusText)(**agent, *report, last);
  });
}

}  // namespace

Commands HooksCommands() {
  const Flag tool = {"TOOL", "", ToolNames(), Flag::kText, true};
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
       .summary = "Show whether hooks are in, can fire and have fired",
       .flags = {tool},
       .action = ShowStatus,
       .local_only = true},
  };
}

}  // namespace erun::status::cli
