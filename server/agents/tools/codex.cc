#include <string_view>

#include "server/agents/tools/tools.h"

namespace erun::status::agents {
namespace {

using enum EventKind;

constexpr Mapping kMappings[] = {
    {"SessionStart", kNone, "source", "compact"},
    {"SessionStart", kSessionStart},
    {"UserPromptSubmit", kPrompt},
    {"PreToolUse", kQuestion, "tool_name", "request_user_input"},
    {"PreToolUse", kToolStart},
    {"PermissionRequest", kPermission},
    {"PostToolUse", kToolEnd},
    {"Stop", kTurnEnd},
    {"Interrupt", kTurnEnd},
    {"SubagentStart", kSubagentStart},
    {"SubagentStop", kSubagentEnd},
    {"SessionEnd", kExit},
};

}  // namespace

extern constexpr Agent kCodex = {
    .name = "codex",
    .mappings = kMappings,
    .turn_field = "turn_id",
    .settings = {.home_variable = "CODEX_HOME",
                 .under_variable = "hooks.json",
                 .under_home = ".codex/hooks.json",
                 .timeout = 3,  // The most that its exit hooks may have.
                 .after_install =
                     "Start Codex and trust the new hooks, when it asks or in "
                     "/hooks. It skips them until you do."}};

}  // namespace erun::status::agents
