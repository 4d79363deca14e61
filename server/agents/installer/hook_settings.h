#ifndef SERVER_AGENTS_INSTALLER_HOOK_SETTINGS_H_
#define SERVER_AGENTS_INSTALLER_HOOK_SETTINGS_H_

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "server/agents/agent.h"
#include "server/agents/installer/json_text.h"
#include "server/base/target.h"

namespace erun::status::cli {

inline constexpr std::string_view kHookProgram = "erun-status-hook";

// Returns the shell command that runs the hook, and can never fail the tool.
// An empty part of `target` is left to the tool's environment.
std::string HookCommand(std::string_view program, const agents::Agent& agent,
                        const Target& target);

// Returns the program that a shell command starts with.
std::string ProgramOf(std::string_view command);

// The hooks in a tool's user settings.
class HookSettings {
 public:
  // Each names the file if it is not JSON, or its hooks have another shape.
  // A missing file is empty.
  static absl::StatusOr<HookSettings> Load(const agents::Agent& agent);
  static absl::StatusOr<HookSettings> Parse(const agents::Agent& agent,
                                            std::string path, std::string text);

  const std::string& path() const { return path_; }
  const std::string& text() const { return json_.text(); }

  // Our distinct commands, and the events that we need but have none of them.
  std::vector<std::string> OurCommands() const;
  std::vector<std::string_view> MissingEvents() const;

  bool HasErunsHooks() const;
  bool HooksAreOff() const;

  // Leaves each event with `command` as its one hook of ours. An event that is
  // right already is not touched, since Codex would ask to trust it again.
  void Install(const std::string& command);
  void Uninstall();

  // Replaces the file that the path leads to, keeping its mode and owner.
  absl::Status Save() const;

 private:
  using Node = JsonText::Node;

  HookSettings(const agents::Agent& agent, std::string path, JsonText json)
      : agent_(&agent), path_(std::move(path)), json_(std::move(json)) {}

  // Of every event, if none is named.
  std::vector<std::string> CommandsOf(std::string_view event = "") const;
  std::string CommandOf(const Node& handler) const;
  bool RemoveOurs(const Node& event);

  const agents::Agent* agent_;
  std::string path_;
  JsonText json_;
};

}  // namespace erun::status::cli

#endif  // SERVER_AGENTS_INSTALLER_HOOK_SETTINGS_H_
