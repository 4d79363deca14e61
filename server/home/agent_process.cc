#include "server/home/agent_process.h"

#include <algorithm>
#include <string>
#include <vector>

namespace erun::status {

AgentProcess AgentProcess::Parse(const JsonObject& json) {
  AgentProcess process = {
      .id = {json.Integer("pid").value_or(0),
             json.Integer("pidStarted").value_or(0),
             json.Integer("pidNamespace").value_or(0), json.String("boot")},
      .oom = {json.String("oomFile"), json.Integer("oomKills").value_or(0)},
      .run = json.String("run"),
      .transcript = json.String("transcript"),
      .last_hook = json.Time("lastHook").value_or(Instant()),
      .pane = Pane::ReadFrom(json),
      .proxied = json.Bool("proxied"),
      .turn = json.String("turn"),
      .previous_turn = json.String("previousTurn"),
      .turn_outcome = json.String("turnOutcome"),
      .turn_changed = json.Time("turnChanged").value_or(Instant()),
      .forgot_calls = json.Bool("forgotCalls")};
  for (const JsonObject& call : json.Objects("calls")) {
    process.calls.push_back(
        {call.String("subagent"), call.String("id"), call.String("tool"),
         call.Integer("inputDigest").value_or(0), call.Time("asked"),
         call.String("waitsFor"), call.String("detail")});
  }
  for (const JsonObject& task : json.Objects("tasks")) {
    process.tasks.push_back({task.String("kind"), task.String("id"),
                             task.Integer("pid").value_or(0)});
  }
  return process;
}

JsonBuilder AgentProcess::Json() const {
  std::vector<JsonBuilder> call_list;
  for (const OpenCall& call : calls) {
    call_list.emplace_back()
        .String("subagent", call.subagent)
        .String("id", call.id)
        .String("tool", call.tool)
        .Integer("inputDigest", call.input_digest)
        .Time("asked", call.asked)
        .String("waitsFor", call.wait_reason)
        .String("detail", call.detail);
  }
  std::vector<JsonBuilder> task_list;
  for (const Task& task : tasks) {
    task_list.emplace_back()
        .String("kind", task.kind)
        .String("id", task.id)
        .Integer("pid", task.pid);
  }
  JsonBuilder json;
  json.Integer("pid", id.pid)
      .Integer("pidStarted", id.started)
      .Integer("pidNamespace", id.pid_namespace)
      .String("boot", id.boot)
      .String("oomFile", oom.file)
      .Integer("oomKills", oom.kills)
      .String("run", run)
      .String("transcript", transcript)
      .Time("lastHook", last_hook)
      .String("turn", turn)
      .String("previousTurn", previous_turn)
      .String("turnOutcome", turn_outcome)
      .Time("turnChanged", turn_changed)
      .Objects("calls", call_list)
      .Bool("forgotCalls", forgot_calls)
      .Bool("proxied", proxied)
      .Objects("tasks", task_list);
  return pane.WriteTo(json);
}

const OpenCall* AgentProcess::OldestWait() const {
  const OpenCall* oldest = nullptr;
  for (const OpenCall& call : calls) {
    if (call.asked && (oldest == nullptr || call.asked < oldest->asked)) {
      oldest = &call;
    }
  }
  return oldest;
}

bool AgentProcess::HasAgentTasks() const {
  return !std::ranges::all_of(tasks, &Task::IsShell);
}

}  // namespace erun::status
