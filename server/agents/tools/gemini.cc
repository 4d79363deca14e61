#include <string_view>

#include "server/agents/tools/tools.h"

namespace erun::status::agents {
namespace {

using enum EventKind;

constexpr std::string_view kNotice = "notification_type";

constexpr Mapping kMappings[] = {
    {"SessionStart", kSessionStart},
    {"BeforeAgent", kPrompt},
    {"BeforeTool", kQuestion, "tool_name", "ask_user"},
    {"BeforeTool", kToolStart},
    {"AfterTool", kToolEnd},
    {"Notification", kStillWaiting, kNotice, "ToolPermission"},
    {"AfterAgent", kTurnEnd},
    {"SessionEnd", kExit},
};

}  // namespace

extern constexpr Agent kGemini = {
    .name = "gemini",
    .mappings = kMappings,
    .settings = {.home_variable = "GEMINI_CLI_HOME",
                 .under_variable = ".gemini/settings.json",
                 .under_home = ".gemini/settings.json",
                 .timeout = 5000,
                 .after_install = "Restart Gemini CLI. It runs hooks in the "
                                  "folders that you trust."}};

}  // namespace erun::status::agents
