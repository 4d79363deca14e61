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

constexpr Place kSettings = {"~/.gemini/settings.json", "GEMINI_CLI_HOME",
                             ".gemini/settings.json"};
constexpr Layer kLayers[] = {
    {{"/etc/gemini-cli/system-defaults.json",
      "GEMINI_CLI_SYSTEM_DEFAULTS_PATH"}},
    {kSettings},
    {{"./.gemini/settings.json"}},
    {{"/etc/gemini-cli/settings.json", "GEMINI_CLI_SYSTEM_SETTINGS_PATH"},
     /*managed=*/true},
};
constexpr OffSwitch kOffSwitches[] = {{"hooksConfig.enabled", "false"}};
constexpr std::string_view kWithoutMatcher[] = {"BeforeAgent", "AfterAgent",
                                                "Notification"};

}  // namespace

extern constexpr Agent kGemini = {
    .name = "gemini",
    .mappings = kMappings,
    .settings = {
        .title = "Gemini CLI",
        .file = kSettings,
        .takes_comments = true,
        .timeout = 5000,
        .events_without_matcher = kWithoutMatcher,
        .layers = kLayers,
        .off_switches = kOffSwitches,
        .disabled_key = "hooksConfig.disabled",
        .min_version = "0.26.0",  // Before it, hooks were an experiment.
        .after_install = "Restart Gemini CLI. It runs hooks in the folders "
                         "that you trust."}};

}  // namespace erun::status::agents
