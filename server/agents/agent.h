// The AI tools whose hooks we understand. Another tool is another table.
#ifndef SERVER_AGENTS_AGENT_H_
#define SERVER_AGENTS_AGENT_H_

#include <cstdint>
#include <span>
#include <string_view>

namespace erun::status::hook {

// What an event means, whichever tool fired it.
enum class Signal : uint8_t {
  kNone,
  kSessionStart,
  kPrompt,
  kWakeUp,  // A turn that no person began, so a dialog may still be open.
  kToolStart,
  kToolEnd,
  kPermission,    // For the tool call that it names.
  kQuestion,      // Likewise, if it names one.
  kStillWaiting,  // For some permission, perhaps one that is known already.
  kTurnEnd,
  kTurnError,
  kIdle,  // The tool shows its prompt, so the turn must be over.
  kSubagentStart,
  kSubagentEnd,
  kExit,
};

struct Mapping {
  std::string_view event;
  Signal signal;
  // If set, the row applies only to a payload whose `field` is `value`. A
  // final `*` stands for any text.
  std::string_view field;
  std::string_view value;
};

struct Agent {
  std::string_view name;
  std::span<const Mapping> mappings;  // The first row that applies decides.
  std::string_view turn_field;
  const char* pid_variable = nullptr;

  // The user's settings are in $home_variable/`under_variable` if that is set,
  // and else in ~/`under_home`.
  const char* home_variable = nullptr;
  std::string_view under_variable;
  std::string_view under_home;
  int timeout = 0;  // In the unit of those settings.
  std::string_view after_install;
};

std::span<const Agent> Agents();

// Returns null if no tool has this name.
const Agent* FindAgent(std::string_view name);

}  // namespace erun::status::hook

#endif  // SERVER_AGENTS_AGENT_H_
