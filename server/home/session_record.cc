#include "server/home/session_record.h"

#include <strings.h>

#include <string>
#include <utility>
#include <vector>

#include "server/base/store_error.h"
#include "server/base/text.h"
#include "server/home/json.h"

namespace erun::status {
namespace {

SessionRecord ParseErunPart(std::string id, const JsonObject& json) {
  return {.id = std::move(id),
          .tool = std::string(Trim(json.String("tool"))),
          .event = std::string(Trim(json.String("event"))),
          .at = json.Time("at"),
          .exit_code = json.Integer("exitCode"),
          .exit_reason = json.String("exitReason")};
}

JsonBuilder ErunPart(const SessionRecord& record) {
  JsonBuilder json;
  json.String("sessionId", record.id)
      .String("tool", record.tool)
      .String("event", record.event)
      .Time("at", record.at.value_or(kZeroInstant));
  if (record.exit_code) json.Raw("exitCode", std::to_string(*record.exit_code));
  return json.String("exitReason", record.exit_reason);
}

SessionRecord ParseSummaryPart(const JsonObject& json) {
  SessionRecord record = ParseErunPart(json.String("sessionId"), json);
  record.wait_reason = json.String("waitReason");
  record.end_reason = json.String("endReason");
  record.project = json.String("project");
  record.since = json.Time("since");
  record.background_tasks = json.Integer("backgroundTasks").value_or(0);
  record.branch = json.String("branch");
  record.label = json.String("label");
  record.pane = Pane::ReadFrom(json);
  record.detail = json.String("detail");
  return record;
}

JsonBuilder SummaryPart(const SessionRecord& record) {
  JsonBuilder json = ErunPart(record);
  json.String("waitReason", record.wait_reason)
      .String("endReason", record.end_reason)
      .String("project", record.project)
      .Time("since", record.since)
      .Integer("backgroundTasks", record.background_tasks)
      .String("branch", record.branch)
      .String("label", record.label)
      .String("detail", record.detail);
  return record.pane.WriteTo(json);
}

// The first release kept one process's memory inside erun's file, with fewer
// times and no boot.
SessionRecord WithInlineMemory(SessionRecord record, const JsonObject& memory) {
  const Instant at = record.at.value_or(Instant());
  AgentProcess process = AgentProcess::Parse(memory);
  process.id.boot = at >= BootTime() ? BootId() : "an earlier one";
  process.last_hook = at;
  process.turn_changed =
      process.IsInTurn() ? memory.Time("turnBegan").value_or(at) : at;
  for (OpenCall& call : process.calls) {
    if (!call.wait_reason.empty()) call.asked = at;
  }
  for (const JsonObject& subagent : memory.Objects("subagents")) {
    process.tasks.push_back(
        {std::string(kSubagentTask), subagent.String("id")});
  }
  record.wait_reason = memory.String("waitReason");
  record.project = memory.String("project");
  record.since = record.IsBusy() ? std::nullopt : record.at;
  record.background_tasks = std::ssize(process.tasks);
  if (record.IsOver() && !record.exit_code && record.exit_reason.empty()) {
    record.end_reason = kVanished;
  }
  record.processes.push_back(std::move(process));
  return record;
}

}  // namespace

SessionRecord SessionRecord::ParseErunFile(std::string id,
                                           std::string_view json) {
  const JsonObject file(json);
  SessionRecord record = ParseErunPart(std::move(id), file);
  record.InferReasons();
  try {
    if (const auto memory = file.Object("erunStatus")) {
      return WithInlineMemory(record, *memory);
    }
  } catch (const StoreError&) {
    // erun can read the record without it, and so can we.
  }
  return record;
}

std::string SessionRecord::ErunFile() const {
  return ErunPart(*this).Text() + '\n';
}

SessionRecord SessionRecord::ParseSummary(std::string_view json) {
  return ParseSummaryPart(JsonObject(json));
}

std::string SessionRecord::Summary() const { return SummaryPart(*this).Text(); }

SessionRecord SessionRecord::ParseOurFile(std::string_view json) {
  const JsonObject file(json);
  SessionRecord record = ParseSummaryPart(file);
  for (const JsonObject& process : file.Objects("processes")) {
    record.processes.push_back(AgentProcess::Parse(process));
  }
  return record;
}

std::string SessionRecord::OurFile() const {
  std::vector<JsonBuilder> list;
  list.reserve(processes.size());
  for (const AgentProcess& process : processes) list.push_back(process.Json());
  return SummaryPart(*this).Objects("processes", list).Text() + '\n';
}

bool SessionRecord::HasStateOf(const SessionRecord& other) const {
  if (IsBusy()) return other.IsBusy();
  return event == other.event && wait_reason == other.wait_reason &&
         (end_reason == kOutOfMemory) == (other.end_reason == kOutOfMemory);
}

void SessionRecord::InferReasons() {
  // A bare `notify` does not say whether it is a permission or a question.
  wait_reason = event == kTurnEndEvent ? kFinished : "";
  if (!IsOver()) {
    end_reason.clear();
  } else if (strcasecmp(std::string(Trim(exit_reason)).c_str(), kOomReason) ==
             0) {
    end_reason = kOutOfMemory;
  } else {
    end_reason = exit_code.value_or(0) == 0 ? kQuit : kCrashed;
  }
}

}  // namespace erun::status
