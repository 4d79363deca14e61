#include "server/agents/tools/tools.h"

#include <span>
#include <string_view>

namespace erun::status::agents {

extern const Agent kClaude, kCodex, kGemini;

std::span<const Agent* const> Agents() {
  static constexpr const Agent* kAgents[] = {&kClaude, &kCodex, &kGemini};
  return kAgents;
}

const Agent* FindAgent(std::string_view name) {
  for (const Agent* agent : Agents()) {
    if (agent->name == name) return agent;
  }
  return nullptr;
}

}  // namespace erun::status::agents
