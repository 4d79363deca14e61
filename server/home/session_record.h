#ifndef SERVER_HOME_SESSION_RECORD_H_
#define SERVER_HOME_SESSION_RECORD_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "server/base/instant.h"
#include "server/platform/oom.h"
#include "server/platform/process.h"

namespace erun::status {

// The five events, as a record spells them.
inline constexpr std::string_view kTurnStartEvent = "turn-start";
inline constexpr std::string_view kToolUseEvent = "tool-use";
inline constexpr std::string_view kTurnEndEvent = "turn-end";
inline constexpr std::string_view kNotifyEvent = "notify";
inline constexpr std::string_view kExitEvent = "exit";

// Why a hooked session waits, as the WaitReason enum is spelled in JSON.
inline constexpr std::string_view kStarted = "started";
inline constexpr std::string_view kFinished = "finished";
inline constexpr std::string_view kFailed = "error";
inline constexpr std::string_view kAsksPermission = "permission";
inline constexpr std::string_view kAsksQuestion = "question";

// The exit reason that makes a session `oom-killed`.
inline constexpr char kOomReason[] = "oom";

// Tells the hook which `erun-status run` it is under.
inline constexpr char kRunVariable[] = "ERUN_STATUS_RUN";

// A tool call that has begun and not ended, or a prompt that names no tool.
struct OpenCall {
  std::string subagent;  // Empty for the main agent.
  std::string id;
  std::string tool;
  int64_t input_digest = 0;  // Tells apart calls that have no id.
  std::string waits_for;     // A wait reason, while a person must answer.

  bool operator==(const OpenCall&) const = default;
};

struct Subagent {
  std::string id;  // Empty if it is only known to be running.

  bool operator==(const Subagent&) const = default;
};

// What the hook remembers between events. It holds no prompt or tool text.
struct HookMemory {
  std::string wait_reason;
  std::string project;
  std::string transcript;  // The path of the tool's own log of the session.
  ProcessId agent;
  OomCount oom;
  std::string run;  // The value of kRunVariable.
  std::string turn;
  std::string previous_turn;
  std::optional<Instant> turn_began;
  std::string turn_outcome;  // A wait reason; empty while the turn goes on.
  std::vector<OpenCall> calls;
  std::vector<Subagent> subagents;

  bool operator==(const HookMemory&) const = default;
};

// A session's last event, as erun stores it.
struct SessionRecord {
  // Throws StoreError if `json` is malformed. The id is that of the file's
  // name, whatever it says inside.
  static SessionRecord Parse(std::string id, std::string_view json);
  std::string Json() const;

  bool IsBusy() const {
    return event == kTurnStartEvent || event == kToolUseEvent;
  }
  bool IsOver() const { return event == kExitEvent; }

  // Whether it is busy, or has a tool call open or a subagent running.
  bool IsWorking() const;

  // Sets the event and the wait reason to what `memory` amounts to.
  void FollowMemory();

  // Records the end of the agent, and forgets what it was in the middle of.
  void End(Instant now, std::optional<int64_t> code, std::string reason);

  bool operator==(const SessionRecord&) const = default;

  std::string id;
  std::string tool;
  std::string event;
  std::optional<Instant> at;
  std::optional<int64_t> exit_code;
  std::string exit_reason;
  // Under one key that erun ignores. A raw report clears it.
  std::optional<HookMemory> memory;
};

// A 32-bit hash that stays the same from one release to the next.
int64_t Digest(std::string_view text);

}  // namespace erun::status

#endif  // SERVER_HOME_SESSION_RECORD_H_
