#include "server/agents/unhooked.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "server/base/store_error.h"
#include "server/home/folder.h"
#include "server/home/json.h"

namespace erun::status {
namespace {

enum class News : uint8_t { kNone, kAnswered, kEnded, kFailed, kAllEnded };

// Returns the JSON objects among a transcript's last lines that hold `word`.
std::vector<JsonObject> LinesWith(std::string_view word,
                                  const std::string& path) {
  const std::string tail =
      ReadFile(path, {.max_bytes = 1 << 20, .tail = true}).value_or("");
  std::vector<JsonObject> lines;
  for (const std::string_view line : absl::StrSplit(tail, '\n')) {
    try {
      if (absl::StrContains(line, word)) lines.emplace_back(line);
    } catch (const StoreError&) {
      continue;  // The first line may be cut, and the last unfinished.
    }
  }
  return lines;
}

std::string Transcript(const HookMemory& memory) {
  return memory.turn_outcome.empty() ? memory.transcript : "";
}

// HOME/sessions/PID.json, beside HOME/projects/NAME/SESSION.jsonl.
std::string ClaudeStatusFile(const HookMemory& memory) {
  const size_t home = memory.transcript.rfind("/projects/");
  if (home == std::string::npos) return "";
  return absl::StrCat(memory.transcript.substr(0, home), "/sessions/",
                      memory.agent.pid, ".json");
}

News ClaudeNews(const SessionRecord& record, const std::string& path) {
  const JsonObject file(ReadFile(path).value_or("{}"));
  if (file.String("sessionId") != record.id) return News::kNone;
  const int64_t ms = file.Integer("statusUpdatedAt").value_or(0);
  const Instant since = {ms / 1000, ms % 1000 * 1'000'000};
  const std::string status = file.String("status");
  // It is "waiting" while any dialog is open, and "busy" while any subagent
  // runs. "shell" is idle, with a shell in the background.
  if (status == "busy" && record.event == kNotifyEvent && record.at < since) {
    return News::kAnswered;
  }
  const HookMemory& memory = *record.memory;
  const bool fresh =
      (memory.turn_outcome.empty() ? memory.turn_began : record.at) < since;
  return fresh && (status == "idle" || status == "shell") ? News::kAllEnded
                                                          : News::kNone;
}

News CodexNews(const SessionRecord& record, const std::string& path) {
  constexpr std::string_view kEnd = "task_complete";
  for (const JsonObject& line : LinesWith(kEnd, path)) {
    const std::optional<JsonObject> event = line.Object("payload");
    if (event && event->Text("type") == kEnd &&
        event->Text("turn_id") == record.memory->turn) {
      return event->Text("error").empty() ? News::kEnded : News::kFailed;
    }
  }
  return News::kNone;
}

News GeminiNews(const SessionRecord& record, const std::string& path) {
  constexpr std::string_view kEnd = "Request cancelled.";
  for (const JsonObject& line : LinesWith(kEnd, path)) {
    if (line.Text("type") == "info" && line.Text("content") == kEnd &&
        record.memory->turn_began < line.Time("timestamp")) {
      return News::kEnded;
    }
  }
  return News::kNone;
}

struct Source {
  std::string_view tool;
  std::string (*file)(const HookMemory&);
  News (*read)(const SessionRecord&, const std::string& path);
};

constexpr Source kSources[] = {
    {"claude", ClaudeStatusFile, ClaudeNews},
    {"codex", Transcript, CodexNews},
    {"gemini", Transcript, GeminiNews},
};

const Source* SourceOf(const SessionRecord& record) {
  if (!record.memory || !record.IsWorking()) return nullptr;
  const Source* found = std::ranges::find(kSources, record.tool, &Source::tool);
  return found == std::end(kSources) ? nullptr : found;
}

News ReadNews(const SessionRecord& record) {
  const std::string path = NewsFileOf(record);
  try {
    return path.empty() ? News::kNone : SourceOf(record)->read(record, path);
  } catch (const StoreError&) {
    return News::kNone;  // Half written, or another version's format.
  }
}

}  // namespace

std::string NewsFileOf(const SessionRecord& record) {
  const Source* source = SourceOf(record);
  return source == nullptr ? "" : source->file(*record.memory);
}

std::optional<SessionRecord> CatchUp(SessionRecord record, Instant now) {
  const News news = ReadNews(record);
  if (news == News::kNone) return std::nullopt;
  HookMemory& memory = *record.memory;
  if (news == News::kAnswered) {
    for (OpenCall& call : memory.calls) call.waits_for.clear();
  } else {
    std::erase_if(memory.calls, [&](const OpenCall& call) {
      return news == News::kAllEnded || call.subagent.empty();
    });
    if (news == News::kAllEnded) memory.subagents.clear();
    if (memory.turn_outcome.empty()) {
      memory.turn_outcome = news == News::kFailed ? kFailed : kFinished;
    }
  }
  const std::string before = record.event;
  record.FollowMemory();
  if (record.event != before) record.at = now;
  return record;
}

}  // namespace erun::status
