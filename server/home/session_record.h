#ifndef SERVER_HOME_SESSION_RECORD_H_
#define SERVER_HOME_SESSION_RECORD_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "server/base/instant.h"
#include "server/home/agent_process.h"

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

// How a session ended, as the EndReason enum is spelled in JSON.
inline constexpr std::string_view kQuit = "quit";
inline constexpr std::string_view kCrashed = "crashed";
inline constexpr std::string_view kVanished = "vanished";
inline constexpr std::string_view kOutOfMemory = "oom";
inline constexpr std::string_view kLost = "lost";

// All that is known of one session.
struct SessionRecord {
  // erun's file. Its id is that of the file's name, whatever it says inside.
  // This and the other parsers throw StoreError if `json` is malformed.
  static SessionRecord ParseErunFile(std::string id, std::string_view json);
  std::string ErunFile() const;

  // What an overview shows, which is what an event keeps.
  static SessionRecord ParseSummary(std::string_view json);
  std::string Summary() const;

  // Our own file: the summary and the processes.
  static SessionRecord ParseOurFile(std::string_view json);
  std::string OurFile() const;

  bool IsBusy() const {
    return event == kTurnStartEvent || event == kToolUseEvent;
  }
  bool IsOver() const { return event == kExitEvent; }
  bool IsHooked() const { return !processes.empty(); }
  bool IsProxied() const { return IsHooked() && processes.back().proxied; }

  // Whether the two have the same state and wait reason.
  bool HasStateOf(const SessionRecord& other) const;

  // Sets the reasons to what erun's part alone says.
  void InferReasons();

  bool operator==(const SessionRecord&) const = default;

  // erun's part: the last event.
  std::string id;
  std::string tool;
  std::string event;
  std::optional<Instant> at;
  std::optional<int64_t> exit_code;
  std::string exit_reason;

  std::string wait_reason;
  std::string end_reason;
  std::string project;
  std::optional<Instant> since;
  int64_t background_tasks = 0;
  std::string branch;
  std::string label;
  Pane pane;
  std::string detail;

  // Those that have the session open, the last one heard from last. Once it is
  // over, the one that ended it. A raw report has none.
  std::vector<AgentProcess> processes;

  // erun itself wrote this, and the tracker has not seen it.
  bool untracked = false;
};

}  // namespace erun::status

#endif  // SERVER_HOME_SESSION_RECORD_H_
