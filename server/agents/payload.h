// What is kept of the JSON that a tool passes to its hook.
#ifndef SERVER_AGENTS_PAYLOAD_H_
#define SERVER_AGENTS_PAYLOAD_H_

#include <string>
#include <string_view>

#include "server/agents/agent.h"
#include "server/agents/event.h"
#include "server/home/json.h"

namespace erun::status::agents {

struct Payload {
  // Throws StoreError if `json` is not an object. An event or a field that the
  // tool's description does not know is ignored.
  static Payload Parse(const Agent& agent, std::string_view json);

  AgentEvent event;  // Without its time and process.
  std::string session_id;
  std::string folder;
  std::string transcript;
};

// Returns the start of a member that is a string; empty for anything else.
std::string ShortString(const JsonObject& json, std::string_view key,
                        size_t max_bytes = 200);

}  // namespace erun::status::agents

#endif  // SERVER_AGENTS_PAYLOAD_H_
