#include "server/home/session_record.h"

#include <ranges>
#include <string>
#include <utility>

#include "server/base/store_error.h"
#include "server/base/text.h"
#include "server/home/json.h"

namespace erun::status {
namespace {

constexpr std::string_view kMemoryKey = "erunStatus";

HookMemory ParseMemory(const JsonObject& json) {
  HookMemory memory = {
      .wait_reason = json.String("waitReason"),
      .project = json.String("project"),
      .transcript = json.String("transcript"),
      .agent = {json.Integer("pid").value_or(0),
                json.Integer("pidStarted").value_or(0),
                json.Integer("pidNamespace").value_or(0)},
      .oom = {json.String("oomFile"), json.Integer("oomKills").value_or(0)},
      .run = json.String("run"),
      .turn = json.String("turn"),
      .previous_turn = json.String("previousTurn"),
      .turn_began = json.Time("turnBegan"),
      .turn_outcome = json.String("turnOutcome")};
  for (const JsonObject& call : json.Objects("calls")) {
    memory.calls.push_back(
        {call.String("subagent"), call.String("id"), call.String("tool"),
         call.Integer("inputDigest").value_or(0), call.String("waitsFor")});
  }
  for (const JsonObject& subagent : json.Objects("subagents")) {
    memory.subagents.push_back({subagent.String("id")});
  }
  return memory;
}

JsonBuilder MemoryJson(const HookMemory& memory) {
  std::vector<JsonBuilder> calls;
  for (const OpenCall& call : memory.calls) {
    calls.emplace_back()
        .String("subagent", call.subagent)
        .String("id", call.id)
        .String("tool", call.tool)
        .Integer("inputDigest", call.input_digest)
        .String("waitsFor", call.waits_for);
  }
  std::vector<JsonBuilder> subagents;
  for (const Subagent& subagent : memory.subagents) {
    subagents.emplace_back().String("id", subagent.id);
  }
  return JsonBuilder()
      .String("waitReason", memory.wait_reason)
      .String("project", memory.project)
      .String("transcript", memory.transcript)
      .Integer("pid", memory.agent.pid)
      .Integer("pidStarted", memory.agent.started)
      .Integer("pidNamespace", memory.agent.pid_namespace)
      .String("oomFile", memory.oom.file)
      .Integer("oomKills", memory.oom.kills)
      .String("run", memory.run)
      .String("turn", memory.turn)
      .String("previousTurn", memory.previous_turn)
      .Time("turnBegan", memory.turn_began)
      .String("turnOutcome", memory.turn_outcome)
      .Objects("calls", calls)
      .Objects("subagents", subagents);
}

}  // namespace

SessionRecord SessionRecord::Parse(std::string id, std::string_view json) {
  const JsonObject file(json);
  SessionRecord record = {.id = std::move(id),
                          .tool = std::string(Trim(file.String("tool"))),
                          .event = std::string(Trim(file.String("event"))),
                          .at = file.Time("at"),
                          .exit_code = file.Integer("exitCode"),
                          .exit_reason = file.String("exitReason")};
  try {
    if (const auto memory = file.Object(kMemoryKey)) {
      record.memory = ParseMemory(*memory);
    }
  } catch (const StoreError&) {
    // erun can read the record without it, and so can we.
  }
  return record;
}

std::string SessionRecord::Json() const {
  JsonBuilder file;
  file.String("sessionId", id)
      .String("tool", tool)
      .String("event", event)
      .Time("at", at.value_or(kZeroInstant));
  if (exit_code) file.Raw("exitCode", std::to_string(*exit_code));
  file.String("exitReason", exit_reason);
  if (memory) file.Object(kMemoryKey, MemoryJson(*memory));
  return file.Text() + '\n';
}

bool SessionRecord::IsWorking() const {
  // No hook says that a permission was granted, so a call that waits for one
  // may be running.
  return IsBusy() ||
         (memory && (!memory->calls.empty() || !memory->subagents.empty()));
}

void SessionRecord::FollowMemory() {
  for (const OpenCall& call : memory->calls | std::views::reverse) {
    if (call.waits_for.empty()) continue;
    event = kNotifyEvent;
    memory->wait_reason = call.waits_for;
    return;
  }
  event = memory->turn_outcome.empty() ? kToolUseEvent : kTurnEndEvent;
  memory->wait_reason = memory->turn_outcome;
}

void SessionRecord::End(Instant now, std::optional<int64_t> code,
                        std::string reason) {
  event = kExitEvent;
  at = now;
  exit_code = code;
  exit_reason = std::move(reason);
  if (!memory) return;
  memory->wait_reason.clear();
  memory->calls.clear();
  memory->subagents.clear();
}

int64_t Digest(std::string_view text) {
  uint32_t hash = 2166136261;  // FNV-1a.
  for (const char c : text) {
    hash = (hash ^ static_cast<unsigned char>(c)) * 16777619;
  }
  return hash;
}

}  // namespace erun::status
