#include "server/agents/payload.h"

#include <string>
#include <string_view>

#include "server/base/store_error.h"
#include "server/base/text.h"
#include "server/base/utf8.h"
#include "server/home/file_lock.h"
#include "server/home/json.h"

namespace erun::status::agents {
namespace {

bool Matches(std::string_view text, std::string_view pattern) {
  if (!pattern.ends_with('*')) return text == pattern;
  return text.starts_with(pattern.substr(0, pattern.size() - 1));
}

EventKind KindOf(const Agent& agent, const JsonObject& json) {
  const std::string_view event = json.Text("hook_event_name");
  for (const Mapping& row : agent.mappings) {
    if (row.event == event &&
        (row.field.empty() || Matches(json.Text(row.field), row.value))) {
      return row.kind;
    }
  }
  return EventKind::kNone;
}

}  // namespace

Payload Payload::Parse(const Agent& agent, std::string_view json) {
  constexpr size_t kPathBytes = 4096;
  const JsonObject fields(json);
  const std::string_view input = fields.Text("tool_input");
  Payload payload = {
      .event = {.kind = KindOf(agent, fields),
                .turn = ShortString(fields, agent.turn_field),
                .call = {.subagent = ShortString(fields, "agent_id"),
                         .id = ShortString(fields, "tool_use_id"),
                         .tool = ShortString(fields, "tool_name"),
                         .input_digest = input.empty() ? 0 : Digest(input)},
                .exit_reason = ShortString(fields, "reason")},
      .session_id =
          std::string(Trim(ShortString(fields, "session_id", kPathBytes))),
      .folder = ShortString(fields, "cwd", kPathBytes),
      .transcript = ShortString(fields, "transcript_path", kPathBytes)};
  try {
    if (agent.read_more != nullptr) agent.read_more(fields, payload.event);
  } catch (const StoreError&) {
    // A shape that we do not know must not cost us the event.
  }
  return payload;
}

std::string ShortString(const JsonObject& json, std::string_view key,
                        size_t max_bytes) {
  if (json.TypeOf(key) != JsonObject::Type::kString) return "";
  return std::string(FirstBytes(json.Text(key), max_bytes));
}

}  // namespace erun::status::agents
