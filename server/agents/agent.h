// How an AI tool is described. The descriptions are in tools/.
#ifndef SERVER_AGENTS_AGENT_H_
#define SERVER_AGENTS_AGENT_H_

#include <cstdint>
#include <span>
#include <string_view>

#include "server/agents/settings_form.h"

namespace erun::status::agents {

// What an event means, whichever tool fired it.
enum class EventKind : uint8_t {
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
  EventKind kind;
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
  SettingsForm settings;
};

}  // namespace erun::status::agents

#endif  // SERVER_AGENTS_AGENT_H_
