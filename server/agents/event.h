// The one vocabulary for what happens to a session, whoever saw it: a hook, the
// reaper, or `erun-status run`.
#ifndef SERVER_AGENTS_EVENT_H_
#define SERVER_AGENTS_EVENT_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "server/base/instant.h"
#include "server/home/agent_process.h"
#include "server/platform/process.h"

namespace erun::status::agents {

enum class EventKind : uint8_t {
  kNone,
  kSessionStart,
  kPrompt,
  kWakeUp,  // A turn that no person began, so a dialog may still be open.
  kToolStart,
  kToolEnd,
  kPermission,  // For the call that it names. A notice may name none.
  kQuestion,    // Likewise.
  kTurnEnd,
  kTurnError,
  kIdle,  // The tool has shown its prompt for a while, so a turn's end was
          // missed.
  kSubagentStart,
  kSubagentEnd,
  kShellStart,  // The call that it names has ended, but its command runs on.
  kShellEnd,
  kExit,  // The process says that it is ending.

  // What a tool's own files say was so at the event's time.
  kInTurn,
  kNoDialog,
  kAtRest,  // Neither of those, and nothing runs but the event's tasks.

  kGone,  // The process has ended.
};

struct AgentEvent {
  bool IsBySubagent() const { return !call.subagent.empty(); }

  EventKind kind = EventKind::kNone;
  Instant at;
  ProcessId process;
  std::string turn;
  OpenCall call;  // Its `subagent` says whose event it is, tool or no tool.

  // All that runs in the background, if a turn's end says.
  std::optional<std::vector<Task>> tasks;
  Task shell;  // For kShellStart and kShellEnd.

  // For kExit and kGone.
  std::string exit_reason;
  std::optional<int64_t> exit_code;
  bool lost = false;  // With its container or machine.
  bool late = false;  // It may have ended long before the event's time.
};

}  // namespace erun::status::agents

#endif  // SERVER_AGENTS_EVENT_H_
