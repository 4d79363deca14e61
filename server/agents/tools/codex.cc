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

constexpr Place kConfig = {"~/.codex/config.toml", "CODEX_HOME", "config.toml"};
constexpr Layer kLayers[] = {
    {{"/etc/codex/config.toml"}},
    {kConfig},
    {{"./.codex/config.toml"}},
    {{"/etc/codex/managed_config.toml"}},
    {{"/etc/codex/requirements.toml"}, /*managed=*/true},
};
constexpr OffSwitch kOffSwitches[] = {
    {"features.hooks", "false"},
    {"features.codex_hooks", "false"},
    {"allow_managed_hooks_only", "true", /*managed_only=*/true},
};
constexpr std::string_view kOnlyKeys[] = {"description", "hooks"};
constexpr std::string_view kWithoutMatcher[] = {"UserPromptSubmit", "Stop",
                                                "Interrupt"};

}  // namespace

extern constexpr Agent kCodex = {
    .name = "codex",
    .mappings = kMappings,
    .turn_field = "turn_id",
    .settings = {
        .title = "Codex",
        .file = {"~/.codex/hooks.json", "CODEX_HOME", "hooks.json"},
        .only_keys = kOnlyKeys,
        .timeout = 3,  // The most that its exit hooks may have.
        .events_without_matcher = kWithoutMatcher,
        .layers = kLayers,
        .off_switches = kOffSwitches,
        .consent = Consent::kCodexTrust,
        .consent_file = kConfig,
        .min_version = "0.150.0",  // For Interrupt.
        .after_install = "Start Codex and trust the new hooks, when it asks or "
                         "in /hooks. It skips them until you do.",
        .variables_caveat =
            "Codex runs hooks in one shared daemon, which has the ERUN_TENANT "
            "and ERUN_ENVIRONMENT of the terminal that started it. If your "
            "terminals differ in those, start Codex with --no-daemon, or "
            "install with --tenant and --environment."}};

}  // namespace erun::status::agents
