#include "server/agents/installer/installer.h"

#include <algorithm>
#include <memory>
#include <ranges>
#include <tuple>
#include <utility>

#include "absl/functional/function_ref.h"
#include "absl/strings/str_cat.h"
#include "server/agents/installer/hook_command.h"
#include "server/agents/installer/hook_file.h"
#include "server/agents/installer/hook_program.h"
#include "server/agents/installer/settings_file.h"
#include "server/agents/installer/tool_version.h"
#include "server/base/attempt.h"
#include "server/base/errors.h"
#include "server/base/file.h"
#include "server/base/shell_word.h"
#include "server/home/paths.h"

namespace erun::status::agents {
namespace {

template <typename T>
void AddOnce(std::vector<T>& list, T item) {
  if (std::ranges::count(list, item) == 0) list.push_back(std::move(item));
}

bool IsTooNew(std::string_view event, const SettingsForm& form,
              std::string_view version) {
  return std::ranges::any_of(form.late_events, [&](const LateEvent& late) {
    return late.event == event && IsOlder(version, late.since);
  });
}

// The events that we listen to, as far as this version of the tool allows.
std::vector<std::string_view> EventsOf(const Agent& agent,
                                       std::string_view version) {
  std::vector<std::string_view> events;
  for (const Mapping& row : agent.mappings) {
    if (!IsTooNew(row.event, agent.settings, version)) {
      AddOnce(events, row.event);
    }
  }
  return events;
}

// One command's work on one file. Its methods throw StoreError.
class Installer {
 public:
  Installer(const Agent& agent, const HookOptions& options,
            std::unique_ptr<HookFile> file, HookReport report)
      : agent_(agent),
        options_(options),
        file_(std::move(file)),
        report_(std::move(report)) {}

  // A hook is changed where it stands, and only if it must be, since its place
  // and its text are what the user has consented to.
  void Install(const std::string& program) {
    const HookCall wanted = {program, std::string(agent_.name),
                             options_.target};
    const std::vector<OurHook> ours = Ours();
    for (const OurHook& our : ours | std::views::reverse) {
      if (IsTooNew(our.hook.event, agent_.settings, report_.tool_version) ||
          (IsRepeat(our, ours) && WithoutCalls(our.hook.command) == "")) {
        TakeOut(our.hook);
        continue;
      }
      HookCall call = wanted;
      if (ServesAsWell(our.call.program, program)) {
        call.program = our.call.program;
      }
      if (call != our.call) {
        Change(our.hook, WithCall(our.hook.command, call), "changed");
      }
    }
    for (const std::string_view event : Missing()) {
      file_->Add(event, CommandFor(wanted));
    }
    if (NamesVersion(program)) {
      Note("versioned-path", program,
           " has a version in its path, so an upgrade may break the hooks. "
           "Link both erun-status and erun-status-hook into a folder that "
           "stays, and install from there.");
    }
  }

  void Uninstall() {
    const std::vector<OurHook> ours = Ours();
    for (const OurHook& our : ours | std::views::reverse) TakeOut(our.hook);
  }

  // Runs `edit`, and saves what it did. `stored` is the file's text.
  void Edit(const std::string& stored, absl::FunctionRef<void()> edit) {
    const std::string text = file_->text();
    const std::vector<Hook> hooks = file_->Hooks();
    edit();
    report_.changed = file_->text() != text;
    NoteLostConsent(hooks);
    if (report_.changed && !options_.dry_run) {
      Rewrite(report_.path, stored, file_->text());
    }
  }

  void Diagnose() {
    const std::vector<OurHook> ours = Ours();
    report_.problems = FindProblems(agent_, *file_, ours, report_.tool_version);
    for (const OurHook& our : ours) NoteTarget(our.call.target);
  }

  HookReport Finish() && {
    for (OurHook& our : Ours()) {
      AddOnce(report_.commands, std::move(our.hook.command));
    }
    report_.missing = Missing();
    report_.text = file_->text();
    return std::move(report_);
  }

 private:
  template <typename... Parts>
  void Note(std::string_view code, const Parts&... parts) {
    AddOnce(report_.notes, Finding{code, absl::StrCat(parts...)});
  }

  std::vector<OurHook> Ours() const {
    std::vector<OurHook> ours;
    for (Hook& hook : file_->Hooks()) {
      std::optional<HookCall> call = FindCall(hook.command);
      if (call) ours.push_back({std::move(hook), *std::move(call)});
    }
    return ours;
  }

  std::vector<std::string_view> Missing() const {
    std::vector<std::string_view> events =
        EventsOf(agent_, report_.tool_version);
    for (const OurHook& our : Ours()) std::erase(events, our.hook.event);
    return events;
  }

  // Whether an earlier one of `ours` has the same event and options.
  static bool IsRepeat(const OurHook& our, const std::vector<OurHook>& ours) {
    const auto settings = [](const OurHook& each) {
      auto options = each.hook.options;
      options.erase("command");
      return std::pair(each.hook.event, std::move(options));
    };
    return &*std::ranges::find(ours, settings(our), settings) != &our;
  }

  void TakeOut(const Hook& hook) {
    const std::optional<std::string> rest = WithoutCalls(hook.command);
    rest == "" ? file_->Remove(hook) : Change(hook, rest, "removed");
  }

  void Change(const Hook& hook, const std::optional<std::string>& command,
              std::string_view verb) {
    if (command && hook.is_text) return file_->SetCommand(hook, *command);
    Note("left-alone", "Our call is part of a command of yours, so it was not ",
         verb, ". Edit it in ", report_.path, ": ", hook.command);
  }

  // Names the user's own commands that have moved or changed since `before`.
  void NoteLostConsent(const std::vector<Hook>& before) {
    if (agent_.settings.consent == Consent::kNone) return;
    const auto identity = [](const Hook& hook) {
      return std::tie(hook.event, hook.group, hook.handler, hook.command);
    };
    for (const Hook& hook : file_->Hooks()) {
      if (WithoutCalls(hook.command) != "" &&
          std::ranges::find(before, identity(hook), identity) == before.end()) {
        Note("trust-again", agent_.settings.title, " skips this ", hook.event,
             " hook of yours until you trust it again in /hooks: ",
             hook.command);
      }
    }
  }

  // Warns if a command that names no environment may write where nobody reads.
  void NoteTarget(const Target& named) {
    if (!named.tenant.empty() && !named.environment.empty()) return;
    const Target written = LocalTarget(named);
    if (const auto& read = options_.default_target; read && *read != written) {
      Note("other-environment", "The hooks write to ", written.tenant, "/",
           written.environment, ", but `erun-status mcp` and the server read ",
           read->tenant, "/", read->environment,
           " when no environment is named. To write there, run `erun-status "
           "hooks install ",
           agent_.name, " --tenant ", ShellWord(read->tenant),
           " --environment ", ShellWord(read->environment), "`.");
    }
    if (!agent_.settings.variables_caveat.empty()) {
      Note("shared-variables", agent_.settings.variables_caveat);
    }
  }

  const Agent& agent_;
  const HookOptions& options_;
  const std::unique_ptr<HookFile> file_;
  HookReport report_;
};

// Reads the tool's file, and has `work` deal with it.
absl::StatusOr<HookReport> Run(
    const Agent& agent, const HookOptions& options, std::string version,
    absl::FunctionRef<void(Installer&, const std::string& stored)> work) {
  HookReport report = {.tool_version = std::move(version)};
  const absl::StatusOr<std::string> stored = Attempt([&] {
    report.path = PathOf(agent.settings.file);
    return ReadFile(report.path).value_or("");
  });
  if (!stored.ok()) {
    return Error(ErrorCode::kInvalidConfig, stored.status().message());
  }
  absl::StatusOr<std::unique_ptr<HookFile>> file =
      HookFile::Parse(agent.settings, EventsOf(agent, ""), *stored);
  if (!file.ok()) {
    return Error(
        ErrorCode::kInvalidConfig,
        absl::StrCat("cannot parse ", report.path,
                     ", so it is left as it is: ", file.status().message()));
  }
  Installer installer(agent, options, *std::move(file), std::move(report));
  return Attempt([&] {
    work(installer, *stored);
    return std::move(installer).Finish();
  });
}

}  // namespace

absl::StatusOr<HookReport> InstallHooks(const Agent& agent,
                                        const HookOptions& options) {
  absl::Status usable =
      Attempt([&] { CheckTarget(LocalTarget(options.target)); });
  if (!usable.ok()) return usable;
  const absl::StatusOr<std::string> program = FindHookProgram();
  if (!program.ok()) return program.status();
  // Starting a tool is slow, so only if its version decides what is written.
  const bool ask = !agent.settings.late_events.empty();
  return Run(agent, options, ask ? AskVersion(agent.name) : "",
             [&](Installer& installer, const std::string& stored) {
               installer.Edit(stored, [&] { installer.Install(*program); });
               installer.Diagnose();
             });
}

absl::StatusOr<HookReport> UninstallHooks(const Agent& agent,
                                          const HookOptions& options) {
  return Run(agent, options, "",
             [](Installer& installer, const std::string& stored) {
               installer.Edit(stored, [&] { installer.Uninstall(); });
             });
}

absl::StatusOr<HookReport> InspectHooks(const Agent& agent,
                                        const HookOptions& options) {
  return Run(
      agent, options, AskVersion(agent.name),
      [](Installer& installer, const std::string&) { installer.Diagnose(); });
}

}  // namespace erun::status::agents
