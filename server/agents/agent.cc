#include "server/agents/agent.h"

#include <span>
#include <string_view>

namespace erun::status::hook {
namespace {

using enum Signal;

constexpr std::string_view kNotice = "notification_type";

constexpr Mapping kClaude[] = {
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

constexpr Mapping kCodex[] = {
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

constexpr Mapping kGemini[] = {
    {"SessionStart", kSessionStart},
    {"BeforeAgent", kPrompt},
    {"BeforeTool", kQuestion, "tool_name", "ask_user"},
    {"BeforeTool", kToolStart},
    {"AfterTool", kToolEnd},
    {"Notification", kStillWaiting, kNotice, "ToolPermission"},
    {"AfterAgent", kTurnEnd},
    {"SessionEnd", kExit},
};

constexpr Agent kAgents[] = {
    {.name = "claude",
     .mappings = kClaude,
     .turn_field = "prompt_id",
     .pid_variable = "CLAUDE_PID",
     .home_variable = "CLAUDE_CONFIG_DIR",
     .under_variable = "settings.json",
     .under_home = ".claude/settings.json",
     .timeout = 5,
     .after_install =
         "Restart Claude Code. It runs hooks in the folders that you trust."},
    {.name = "codex",
     .mappings = kCodex,
     .turn_field = "turn_id",
     .home_variable = "CODEX_HOME",
     .under_variable = "hooks.json",
     .under_home = ".codex/hooks.json",
     .timeout = 3,  // The most that its exit hooks may have.
     .after_install = "Start Codex and trust the new hooks, when it asks or in "
                      "/hooks. It skips them until you do."},
    {.name = "gemini",
     .mappings = kGemini,
     .home_variable = "GEMINI_CLI_HOME",
     .under_variable = ".gemini/settings.json",
     .under_home = ".gemini/settings.json",
     .timeout = 5000,
     .after_install =
         "Restart Gemini CLI. It runs hooks in the folders that you trust."},
};

}  // namespace

std::span<const Agent> Agents() { return kAgents; }

const Agent* FindAgent(std::string_view name) {
  for (const Agent& agent : kAgents) {
    if (agent.name == name) return &agent;
  }
  return nullptr;
}

}  // namespace erun::status::hook
