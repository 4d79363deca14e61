#ifndef SERVER_AGENTS_PAYLOAD_H_
#define SERVER_AGENTS_PAYLOAD_H_

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "server/agents/agent.h"
#include "server/home/session_record.h"

namespace erun::status::agents {

// All that is kept of what a tool passes to its hook.
struct Payload {
  // Throws StoreError if `json` is not an object. An event or a field that the
  // tool's table does not know is ignored.
  static Payload Parse(const Agent& agent, std::string_view json);

  EventKind kind = EventKind::kNone;
  std::string session_id;
  std::string folder;
  std::string transcript;
  std::string turn;
  OpenCall call;  // Its `subagent` says who fired the event, tool or no tool.
  std::string exit_reason;
  std::optional<size_t> background_subagents;  // If the tool says.
};

}  // namespace erun::status::agents

#endif  // SERVER_AGENTS_PAYLOAD_H_
