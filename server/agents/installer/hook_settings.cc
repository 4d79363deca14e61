#include "server/agents/installer/hook_settings.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <optional>
#include <ranges>
#include <string>
#include <system_error>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "server/base/attempt.h"
#include "server/base/errors.h"
#include "server/base/text.h"
#include "server/base/variable.h"
#include "server/home/folder.h"
#include "server/home/paths.h"

namespace erun::status::cli {
namespace {

namespace fs = std::filesystem;

std::string ShellWord(std::string_view word) {
  const bool plain = std::ranges::all_of(word, [](char c) {
    return absl::ascii_isalnum(c) || absl::StrContains("/._-", c);
  });
  if (plain) return std::string(word);
  return absl::StrCat("'", absl::StrReplaceAll(word, {{"'", R"('\'')"}}), "'");
}

bool IsOurs(const std::string& command) {
  return fs::path(ProgramOf(command)).filename() == kHookProgram;
}

std::vector<std::string_view> EventsOf(const agents::Agent& agent) {
  std::vector<std::string_view> events;
  for (const agents::Mapping& row : agent.mappings) {
    if (std::ranges::count(events, row.event) == 0) events.push_back(row.event);
  }
  return events;
}

std::string SettingsPath(const agents::Agent& agent) {
  const std::string_view moved = Variable(agent.settings.home_variable);
  return moved.empty()
             ? absl::StrCat(HomeFolder(), "/", agent.settings.under_home)
             : (fs::absolute(moved) / agent.settings.under_variable).string();
}

// Unlike the store's writes, this one is synced: the file is someone's work.
void WriteDurably(fs::path path, std::string_view text) {
  std::error_code ignored;  // The calls below report the same failures.
  for (int hops = 0; hops < 40 && fs::is_symlink(path, ignored); ++hops) {
    path = path.parent_path() / fs::read_symlink(path, ignored);
  }
  fs::create_directories(path.parent_path(), ignored);
  struct stat old{};
  const bool exists = stat(path.c_str(), &old) == 0;
  if (exists && access(path.c_str(), W_OK) != 0) {
    ThrowErrno("write", path.native());
  }
  std::string draft = path.native() + ".tmp-XXXXXX";
  const Descriptor file(mkstemp(draft.data()));
  if (!file) ThrowErrno("write", path.native());
  const absl::Cleanup remove_draft = [&] { unlink(draft.c_str()); };
  errno = ENOSPC;  // What a short write means.
  if (write(file.get(), text.data(), text.size()) != std::ssize(text) ||
      (exists && (fchown(file.get(), old.st_uid, old.st_gid) != 0 ||
                  fchmod(file.get(), old.st_mode & ALLPERMS) != 0)) ||
      fsync(file.get()) != 0 || rename(draft.c_str(), path.c_str()) != 0) {
    ThrowErrno("write", path.native());
  }
}

}  // namespace

std::string HookCommand(std::string_view program, const agents::Agent& agent,
                        const Target& target) {
  std::string command = absl::StrCat(ShellWord(program), " ", agent.name);
  if (!target.tenant.empty()) {
    absl::StrAppend(&command, " --tenant ", ShellWord(target.tenant));
  }
  if (!target.environment.empty()) {
    absl::StrAppend(&command, " --environment ", ShellWord(target.environment));
  }
  return command + " >/dev/null 2>&1 || true";
}

std::string ProgramOf(std::string_view command) {
  std::string word;
  char quote = 0;
  bool escaped = false;
  for (const char c : Trim(command)) {
    const bool bare = !std::exchange(escaped, false) && quote == 0;
    if (bare ? c == '\'' || c == '"' : c == quote) {
      quote = bare ? c : '\0';
    } else if (bare && c == '\\') {
      escaped = true;
    } else if (bare && c == ' ') {
      break;
    } else {
      word += c;
    }
  }
  return word;
}

absl::StatusOr<HookSettings> HookSettings::Load(const agents::Agent& agent) {
  std::string path;
  absl::StatusOr<std::string> text = Attempt([&] {
    path = SettingsPath(agent);
    return ReadFile(path).value_or("");
  });
  if (!text.ok()) {
    return Error(ErrorCode::kInvalidConfig, text.status().message());
  }
  return Parse(agent, std::move(path), *std::move(text));
}

absl::StatusOr<HookSettings> HookSettings::Parse(const agents::Agent& agent,
                                                 std::string path,
                                                 std::string text) {
  const auto refuse = [&](std::string_view problem) {
    return Error(ErrorCode::kInvalidConfig,
                 absl::StrCat("cannot parse ", path,
                              ", so it is left as it is: ", problem));
  };
  absl::StatusOr<JsonText> json =
      JsonText::Parse(Trim(text).empty() ? "{}\n" : std::move(text));
  if (!json.ok()) return refuse(json.status().message());
  if (!json->IsObject(json->Root())) return refuse("it is not a JSON object");
  if (const auto hooks = json->Member(json->Root(), "hooks")) {
    if (!json->IsObject(*hooks)) return refuse(R"("hooks" is not an object)");
    for (const std::string_view name : EventsOf(agent)) {
      const std::optional<Node> event = json->Member(*hooks, name);
      if (event && !json->IsArray(*event)) {
        return refuse(absl::StrCat("hooks.", name, " is not an array"));
      }
    }
  }
  return HookSettings(agent, std::move(path), *std::move(json));
}

std::vector<std::string> HookSettings::OurCommands() const {
  std::vector<std::string> ours;
  for (std::string& command : CommandsOf()) {
    if (IsOurs(command) && std::ranges::count(ours, command) == 0) {
      ours.push_back(std::move(command));
    }
  }
  return ours;
}

std::vector<std::string_view> HookSettings::MissingEvents() const {
  std::vector<std::string_view> events = EventsOf(*agent_);
  std::erase_if(events, [&](std::string_view event) {
    return std::ranges::any_of(CommandsOf(event), IsOurs);
  });
  return events;
}

bool HookSettings::HasErunsHooks() const {
  return std::ranges::any_of(CommandsOf(), [](const std::string& command) {
    return absl::StrContains(command, "activity ai-session hook") ||
           absl::StrContains(command, "activity ai-session report");
  });
}

bool HookSettings::HooksAreOff() const {
  const auto is = [&](const std::optional<Node>& object, std::string_view key,
                      std::string_view value) {
    const auto member = object ? json_.Member(*object, key) : std::nullopt;
    return member && json_.Value(*member) == value;
  };
  return is(json_.Root(), "disableAllHooks", "true") ||
         is(json_.Member(json_.Root(), "hooksConfig"), "enabled", "false");
}

void HookSettings::Install(const std::string& command) {
  const std::string group = absl::StrCat(
      "{\n\t\"hooks\": [\n\t\t{\n\t\t\t\"type\": \"command\",\n",
      "\t\t\t\"command\": ", JsonText::Quoted(command), ",\n",
      "\t\t\t\"timeout\": ", agent_->settings.timeout, "\n\t\t}\n\t]\n}");
  const auto ensure = [&](const Node& object, std::string_view key,
                          std::string_view empty) {
    const std::optional<Node> member = json_.Member(object, key);
    return member ? *member : json_.Append(object, key, empty);
  };
  const Node hooks = ensure(json_.Root(), "hooks", "{}");
  for (const std::string_view name : EventsOf(*agent_)) {
    std::vector<std::string> ours = CommandsOf(name);
    std::erase_if(ours, std::not_fn(IsOurs));
    if (ours == std::vector{command}) continue;
    const Node event = ensure(hooks, name, "[]");
    RemoveOurs(event);
    json_.Append(event, "", group);
  }
}

void HookSettings::Uninstall() {
  const std::optional<Node> hooks = json_.Member(json_.Root(), "hooks");
  if (!hooks || OurCommands().empty()) return;
  for (const Node& event : json_.Children(*hooks) | std::views::reverse) {
    if (RemoveOurs(event) && json_.Children(event).empty()) {
      json_.Remove(*hooks, event);
    }
  }
  if (json_.Children(*hooks).empty()) json_.Remove(json_.Root(), *hooks);
}

absl::Status HookSettings::Save() const {
  return Attempt([&] { WriteDurably(path_, text()); });
}

std::vector<std::string> HookSettings::CommandsOf(
    std::string_view event) const {
  std::vector<std::string> commands;
  const std::optional<Node> hooks = json_.Member(json_.Root(), "hooks");
  if (!hooks) return commands;
  for (const Node& groups : json_.Children(*hooks)) {
    if (!event.empty() && groups.key != event) continue;
    for (const Node& group : json_.Children(groups)) {
      const std::optional<Node> handlers = json_.Member(group, "hooks");
      if (!handlers) continue;
      for (const Node& handler : json_.Children(*handlers)) {
        commands.push_back(CommandOf(handler));
      }
    }
  }
  return commands;
}

std::string HookSettings::CommandOf(const Node& handler) const {
  const std::optional<Node> command = json_.Member(handler, "command");
  return command ? json_.Value(*command) : "";
}

// Returns whether the event had any hook of ours.
bool HookSettings::RemoveOurs(const Node& event) {
  bool found = false;
  for (const Node& group : json_.Children(event) | std::views::reverse) {
    const std::optional<Node> list = json_.Member(group, "hooks");
    if (!list) continue;
    const std::vector<Node> handlers = json_.Children(*list);
    size_t left = handlers.size();
    for (const Node& handler : handlers | std::views::reverse) {
      if (!IsOurs(CommandOf(handler))) continue;
      found = true;
      if (--left == 0) {
        json_.Remove(event, group);
      } else {
        json_.Remove(*list, handler);
      }
    }
  }
  return found;
}

}  // namespace erun::status::cli
