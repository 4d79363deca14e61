"""Each maker's agent, set up for a first run against the mock model. Each function writes its
settings, and returns its command and its variables."""

from tests.harness import ROOT

TOOLS = ROOT / ".tools"
PACKAGES = TOOLS / "agents" / "node_modules"
MORE = TOOLS / "more-agents" / "node_modules"
PORT = 8000  # The namespace is the agent's alone.
URL = f"http://127.0.0.1:{PORT}"
KEY = "dummy"


def claude(home, project):
    trusted = {str(project): {"hasTrustDialogAccepted": True}}
    home.write(".claude.json", {"hasCompletedOnboarding": True, "projects": trusted})
    program = PACKAGES / "@anthropic-ai" / "claude-code-linux-x64" / "claude"
    return [program, "--permission-mode", "default"], {
        "ANTHROPIC_BASE_URL": URL,
        "ANTHROPIC_AUTH_TOKEN": KEY,
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "CLAUDE_CODE_MAX_RETRIES": "0",
    }


def codex(home, project):
    home.write(
        ".codex/config.toml",
        f"""
        model = "mock"
        model_provider = "mock"
        check_for_update_on_startup = false
        [model_providers.mock]
        name = "mock"
        base_url = "{URL}/v1"
        env_key = "MOCK_KEY"
        [projects."{project}"]
        trust_level = "trusted"
        """,
    )
    return [PACKAGES / ".bin" / "codex"], {"MOCK_KEY": KEY}


def gemini(home, _project):
    home.write(
        ".gemini/settings.json",
        {
            "general": {"enableAutoUpdate": False},
            "privacy": {"usageStatisticsEnabled": False},
            "security": {"auth": {"selectedType": "gemini-api-key"}},
        },
    )
    return [PACKAGES / ".bin" / "gemini", "--model", "gemini-2.5-flash"], {
        "GEMINI_API_KEY": KEY,
        "GOOGLE_GEMINI_BASE_URL": URL,
        "GEMINI_CLI_TRUST_WORKSPACE": "true",
    }


def _opencode(home, name, program):
    provider = {"npm": "@ai-sdk/openai-compatible", "models": {"mock": {}}}
    provider["options"] = {"baseURL": f"{URL}/v1", "apiKey": KEY}
    settings = {"model": "mock/mock", "permission": {"bash": "ask"}, "autoupdate": False}
    home.write(f"config/{name}/{name}.json", settings | {"provider": {"mock": provider}})
    return [program], {"npm_config_offline": "true", f"{name.upper()}_DISABLE_MODELS_FETCH": "1"}


def opencode(home, _project):
    return _opencode(home, "opencode", MORE / "opencode-linux-x64/bin/opencode")


def kilo(home, _project):
    return _opencode(home, "kilo", MORE / "@kilocode/cli-linux-x64/bin/kilo")


def copilot(home, project):
    home.write(".copilot/config.json", {"trustedFolders": [str(project)]})
    return [MORE / "@github/copilot-linux-x64/copilot"], {
        "COPILOT_OFFLINE": "true",
        "COPILOT_PROVIDER_BASE_URL": f"{URL}/v1",
        "COPILOT_MODEL": "mock",
        "COPILOT_AUTO_UPDATE": "false",
    }


def qwen(home, _project):
    home.write(
        ".qwen/settings.json",
        {
            "security": {"auth": {"selectedType": "openai"}},
            "tools": {"approvalMode": "default"},
            "general": {"enableAutoUpdate": False},
            "privacy": {"usageStatisticsEnabled": False},
            "memory": {"enableManagedAutoMemory": False},
            "ui": {"enableFollowupSuggestions": False},
        },
    )
    variables = {"OPENAI_BASE_URL": f"{URL}/v1", "OPENAI_API_KEY": KEY, "OPENAI_MODEL": "mock"}
    return [MORE / ".bin/qwen"], variables


def kimi(home, _project):
    home.write(
        ".kimi-code/config.toml",
        f"""
        default_model = "mock"
        [providers.mock]
        type = "openai"
        base_url = "{URL}/v1"
        api_key = "{KEY}"
        [models.mock]
        provider = "mock"
        model = "mock"
        max_context_size = 200000
        """,
    )
    return [MORE / ".bin/kimi"], {"KIMI_CODE_NO_AUTO_UPDATE": "1"}


def pi(home, _project):
    provider = {"baseUrl": f"{URL}/v1", "api": "openai-completions", "apiKey": KEY}
    home.write(
        ".pi/agent/models.json", {"providers": {"mock": provider | {"models": [{"id": "mock"}]}}}
    )
    # pi asks for no permission itself. An extension such as this does.
    home.write(
        ".pi/agent/extensions/gate.js",
        """export default (pi) => pi.on("tool_call", async (_, { ui }) =>
          (await ui.confirm("May it run?", "")) ? undefined : { block: true, reason: "no" });""",
    )
    return [MORE / ".bin/pi", "--provider", "mock", "--model", "mock"], {"PI_OFFLINE": "1"}


def hermes(home, _project):
    home.write(
        ".hermes/config.yaml",
        f"""model:
  provider: custom
  default: mock
  base_url: {URL}/v1
  api_key: {KEY}
  context_length: 200000
approvals:
  mode: manual
security:
  tirith_enabled: false
  allow_lazy_installs: false
""",
    )
    return [TOOLS / "hermes/bin/hermes", "--accept-hooks"], {}


def cline(_home, _project):
    program = MORE / "@cline/cli-linux-x64/bin/cline"
    sign_in = f'"$0" auth -p openai-compatible -k {KEY} -m mock -b {URL}/v1'
    # As from its second start on: the first leaves its daemon running, and does without it.
    script = f'{sign_in} && "$0" hub ensure && exec "$0" --auto-approve false'
    return ["sh", "-c", script, program], {"CLINE_NO_AUTO_UPDATE": "1"}


def goose(_home, _project):
    return [MORE / "@aaif/goose-binary-linux-x64/bin/goose", "session"], {
        "GOOSE_PROVIDER": "openai",
        "GOOSE_MODEL": "mock",
        "GOOSE_MODE": "approve",
        "GOOSE_DISABLE_KEYRING": "1",
        "GOOSE_TELEMETRY_ENABLED": "false",
        "OPENAI_HOST": URL,
        "OPENAI_API_KEY": KEY,
    }


def droid(home, _project):
    model = {"model": "mock", "id": "custom:mock-0", "baseUrl": f"{URL}/v1", "apiKey": KEY}
    model["provider"] = "generic-chat-completion-api"
    home.write(".factory/settings.json", {"customModels": [model]})
    program = MORE / "@factory/cli-linux-x64/bin/droid"
    return [program, "exec", "--auto", "high", "-m", "custom:mock-0"], {}


def codebuddy(home, _project):
    model = {"id": "mock", "name": "mock", "vendor": "OpenAI", "apiKey": KEY}
    model |= {"url": f"{URL}/v1/chat/completions", "supportsToolCall": True}
    home.write(".codebuddy/models.json", {"models": [model]})
    program = MORE / "@tencent-ai/agent-sdk/cli/bin/codebuddy"
    return ["node", program, "--model", "mock", "--allowedTools", "Bash", "-p"], {}
