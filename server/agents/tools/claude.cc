#include <string_view>

#include "server/agents/tools/tools.h"

namespace erun::status::agents {
namespace {

using enum EventKind;

constexpr std::string_view kNotice = "notification_type";

constexpr Mapping kMappings[] = {
    {"SessionStart", kNone, "source", "compact"},  // It can come mid-turn.
    {"SessionStart", kSessionStart},
    {"UserPromptSubmit", kWakeUp, "prompt", "<task-notification>*"},
    {"UserPromptSubmit", kPrompt},
    {"PreToolUse", kQuestion, "tool_name", "AskUserQuestion"},
    {"PreToolUse", kQuestion, "tool_name", "ExitPlanMode"},
    {"PreToolUse", kToolStart},
    {"PermissionRequest", kPermission},
    {"PermissionDenied", kToolEnd},
    {"PostToolUse", kToolEnd},
    {"PostToolUseFailure", kTurnEnd, "is_interrupt", "true"},
    {"PostToolUseFailure", kToolEnd},
    {"Notification", kStillWaiting, kNotice, "permission_prompt"},
    {"Notification", kQuestion, kNotice, "elicitation_dialog"},
    {"Notification", kQuestion, kNotice, "elicitation_url_dialog"},
    {"Notification", kQuestion, kNotice, "quota_auto_resume_stale"},
    {"Notification", kPrompt, kNotice, "quota_auto_resume_fired"},
    {"Notification", kIdle, kNotice, "idle_prompt"},
    {"Elicitation", kQuestion},
    {"ElicitationResult", kToolEnd},
    {"Stop", kTurnEnd},
    {"StopFailure", kTurnError},
    {"SubagentStart", kSubagentStart},
    {"SubagentStop", kSubagentEnd},
    {"SessionEnd", kExit},
};

}  // namespace

extern constexpr Agent kClaude = {
    .name = "claude",
    .mappings = kMappings,
    .turn_field = "prompt_id",
    .pid_variable = "CLAUDE_PID",
    .settings = {.home_variable = "CLAUDE_CONFIG_DIR",
                 .under_variable = "settings.json",
                 .under_home = ".claude/settings.json",
                 .timeout = 5,
                 .after_install = "Restart Claude Code. It runs hooks in the "
                                  "folders that you trust."}};

}  // namespace erun::status::agents
