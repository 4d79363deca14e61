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

constexpr Place kSettings = {"~/.claude/settings.json", "CLAUDE_CONFIG_DIR",
                             "settings.json"};
constexpr Layer kLayers[] = {
    {kSettings},
    {{"./.claude/settings.json"}},
    {{"./.claude/settings.local.json"}},
    {{"/etc/claude-code/managed-settings.json"}, /*managed=*/true},
    {{"/etc/claude-code/managed-settings.d/"}, /*managed=*/true},
};
constexpr OffSwitch kOffSwitches[] = {
    {"disableAllHooks", "true"},
    {"allowManagedHooksOnly", "true", /*managed_only=*/true},
    {"strictPluginOnlyCustomization", "true", /*managed_only=*/true},
    {"strictPluginOnlyCustomization", "hooks", /*managed_only=*/true},
};
constexpr const char* kOffVariables[] = {"CLAUDE_CODE_SIMPLE",
                                         "CLAUDE_CODE_SAFE_MODE"};
constexpr std::string_view kWithoutMatcher[] = {"UserPromptSubmit", "Stop"};
constexpr LateEvent kLateEvents[] = {
    {"SubagentStop", "1.0.41"},       {"UserPromptSubmit", "1.0.54"},
    {"SessionStart", "1.0.62"},       {"SessionEnd", "1.0.85"},
    {"SubagentStart", "2.0.43"},      {"PermissionRequest", "2.0.45"},
    {"PostToolUseFailure", "2.0.56"}, {"Elicitation", "2.1.76"},
    {"ElicitationResult", "2.1.76"},  {"StopFailure", "2.1.78"},
    {"PermissionDenied", "2.1.89"},
};

}  // namespace

extern constexpr Agent kClaude = {
    .name = "claude",
    .mappings = kMappings,
    .turn_field = "prompt_id",
    .pid_variable = "CLAUDE_PID",
    .settings = {.title = "Claude Code",
                 .file = kSettings,
                 .takes_byte_order_mark = true,
                 .timeout = 5,
                 .events_without_matcher = kWithoutMatcher,
                 .layers = kLayers,
                 .off_switches = kOffSwitches,
                 .off_variables = kOffVariables,
                 .variables_key = "env",
                 .min_version = "2.1.89",
                 .late_events = kLateEvents,
                 .after_install = "Restart Claude Code. It runs hooks in the "
                                  "folders that you trust."}};

}  // namespace erun::status::agents
