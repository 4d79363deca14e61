// What the tracker remembers of one process of an agent. It holds no prompt or
// tool text, but for the detail of a wait.
#ifndef SERVER_HOME_AGENT_PROCESS_H_
#define SERVER_HOME_AGENT_PROCESS_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "server/base/instant.h"
#include "server/home/json.h"
#include "server/home/pane.h"
#include "server/platform/oom.h"
#include "server/platform/process.h"

namespace erun::status {

// A tool call that has begun and not ended, or a dialog that names no call.
struct OpenCall {
  std::string subagent;  // Empty for the main agent.
  std::string id;
  std::string tool;
  int64_t input_digest = 0;      // Tells apart calls that have no id.
  std::optional<Instant> asked;  // Set while a person must answer.
  std::string wait_reason;       // Empty if that was not said.
  std::string detail;            // What the person is asked about.

  bool operator==(const OpenCall&) const = default;
};

inline constexpr std::string_view kSubagentTask = "subagent";
inline constexpr std::string_view kShellTask = "shell";
inline constexpr std::string_view kOtherTask = "other";

// Work that can go on after the turn that began it.
struct Task {
  bool IsShell() const { return kind == kShellTask; }
  bool operator==(const Task&) const = default;

  std::string kind;
  std::string id;   // Empty if it is only known to be running.
  int64_t pid = 0;  // Set where only its process shows when it ends.
};

struct AgentProcess {
  // Throws StoreError if `json` is malformed.
  static AgentProcess Parse(const JsonObject& json);
  JsonBuilder Json() const;

  bool IsInTurn() const { return turn_outcome.empty(); }

  // Returns the call that has waited longest for a person; null if none waits.
  const OpenCall* OldestWait() const;

  // Whether anything but shells runs in the background.
  bool HasAgentTasks() const;

  bool operator==(const AgentProcess&) const = default;

  ProcessId id;
  OomCount oom;            // As of its last hook.
  std::string run;         // Names the `erun-status run` that it is under.
  std::string transcript;  // The path of the tool's own log of the session.
  Instant last_hook;
  Pane pane;
  bool proxied = false;  // `erun-status acp` speaks for it.

  std::string turn;
  std::string previous_turn;
  std::string turn_outcome;  // A wait reason; empty while the turn goes on.
  Instant turn_changed;      // When the turn began or, once it has, ended.
  std::vector<OpenCall> calls;
  bool forgot_calls = false;  // Some were dropped, to keep `calls` short.
  std::vector<Task> tasks;
};

}  // namespace erun::status

#endif  // SERVER_HOME_AGENT_PROCESS_H_
