#include "server/agents/payload.h"

#include <algorithm>
#include <string>
#include <string_view>

#include "server/base/store_error.h"
#include "server/base/text.h"
#include "server/home/json.h"

namespace erun::status::agents {
namespace {

bool Matches(std::string_view text, std::string_view pattern) {
  if (!pattern.ends_with('*')) return text == pattern;
  return text.starts_with(pattern.substr(0, pattern.size() - 1));
}

EventKind KindOf(const Agent& agent, const JsonObject& json) {
  // Cursor runs the hooks in Claude Code's settings, and is not Claude Code.
  if (!json.Text("cursor_version").empty()) return EventKind::kNone;
  const std::string_view event = json.Text("hook_event_name");
  for (const Mapping& row : agent.mappings) {
    if (row.event == event &&
        (row.field.empty() || Matches(json.Text(row.field), row.value))) {
      return row.kind;
    }
  }
  return EventKind::kNone;
}

std::optional<size_t> BackgroundSubagents(const JsonObject& json) {
  try {
    if (json.TypeOf("background_tasks") != JsonObject::Type::kNull) {
      // A background shell may be a server that never ends.
      return std::ranges::count(
          json.Objects("background_tasks"), "subagent",
          [](const JsonObject& task) { return task.Text("type"); });
    }
  } catch (const StoreError&) {
    // A shape that we do not know must not cost us the event.
  }
  return std::nullopt;
}

}  // namespace

Payload Payload::Parse(const Agent& agent, std::string_view json) {
  const JsonObject fields(json);
  const auto field = [&](std::string_view key, size_t max_bytes = 200) {
    const bool is_string = fields.TypeOf(key) == JsonObject::Type::kString;
    std::string text(is_string ? fields.Text(key).substr(0, max_bytes) : "");
    // Half a character would not read back from the record as it was.
    while (!IsUtf8(text)) text.pop_back();
    return text;
  };
  return {.kind = KindOf(agent, fields),
          .session_id = std::string(Trim(field("session_id", 4096))),
          .folder = field("cwd", 4096),
          .transcript = field("transcript_path", 4096),
          .turn = field(agent.turn_field),
          .call = {.subagent = field("agent_id"),
                   .id = field("tool_use_id"),
                   .tool = field("tool_name"),
                   .input_digest = Digest(fields.Text("tool_input"))},
          .exit_reason = field("reason"),
          .background_subagents = BackgroundSubagents(fields)};
}

}  // namespace erun::status::agents
