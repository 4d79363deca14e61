"""How each agent is worked: what its screen says, its keys, and its tools' names."""

from dataclasses import dataclass, field, replace

OPTIONS = [{"label": "Apples", "description": "a"}, {"label": "Pears", "description": "b"}]
QUESTION = {"question": "Which fruit?", "header": "Fruit", "options": OPTIONS}
ERRAND = {"description": "look", "prompt": "look around"}


@dataclass
class Habits:
    shell: tuple  # The tool's name, the key of its command, and its other input.
    ready: str = ""  # Empty if it runs headless.
    first_run: list = field(default_factory=list)  # Each dialog's text, with the key to press.
    each_run: list = field(default_factory=list)
    dialog: str = ""
    grant: str = "Enter"
    refuse: tuple = ("Escape",)
    question: tuple = ()  # A call.
    question_mode: str = ""  # The key into and out of the only mode that has questions.
    interrupt: tuple = ("Escape",)
    subagent: tuple = ()  # A call.
    quit: str = "/exit"

    def call(self, command):
        name, key, more = self.shell
        return name, {key: [command] if key == "commands" else command} | more


DESCRIBED = {"description": "work"}
OPENCODE = Habits(
    ("bash", "command", DESCRIBED),
    "ctrl+p",
    dialog="Allow once",
    question=("question", {"questions": [QUESTION]}),
    interrupt=("Escape", "Escape"),
    subagent=("task", ERRAND | {"subagent_type": "general"}),
)
HABITS = {
    "claude": Habits(
        ("Bash", "command", {}),
        "for shortcuts",
        dialog="1. Yes",
        question=("AskUserQuestion", {"questions": [QUESTION | {"multiSelect": False}]}),
        subagent=("Agent", ERRAND | {"subagent_type": "general-purpose"}),
    ),
    "codex": Habits(
        ("exec_command", "cmd", {"sandbox_permissions": "require_escalated"}),
        "Ask Codex",
        first_run=[("› 1. Review hooks", "2"), ("Trust all and continue", "Enter")],
        dialog="1. Yes, proceed",
        question=("message_user.request_user_input", {"questions": [QUESTION | {"id": "fruit"}]}),
        question_mode="BTab",
        subagent=("multi_agent_v1.spawn_agent", {"message": "look around"}),
        quit="/quit",
    ),
    "gemini": Habits(
        ("run_shell_command", "command", {}),
        "Type your message",
        dialog="1. Allow once",
        question=("ask_user", {"questions": [QUESTION | {"type": "choice"}]}),
        subagent=("invoke_agent", {"agent_name": "generalist", "prompt": "look around"}),
        quit="/quit",
    ),
    "opencode": OPENCODE,
    "kilo": replace(OPENCODE, refuse=("Escape", "Enter")),  # It asks for a reason.
    "copilot": Habits(
        ("bash", "command", DESCRIBED),
        "commands",
        dialog="1. Yes",
        question=(
            "ask_user",
            {
                "message": "Which fruit?",
                "requestedSchema": {
                    "properties": {"fruit": {"type": "string", "enum": ["Apples", "Pears"]}}
                },
            },
        ),
        interrupt=("C-c",),
        subagent=("task", ERRAND | {"name": "look", "agent_type": "explore", "mode": "sync"}),
    ),
    "qwen": Habits(
        ("run_shell_command", "command", {}),
        "Type your message",
        dialog="Yes, allow once",
        question=("ask_user_question", {"questions": [QUESTION | {"multiSelect": False}]}),
        subagent=(
            "agent",
            ERRAND | {"subagent_type": "general-purpose", "run_in_background": False},
        ),
        quit="/quit",
    ),
    "kimi": Habits(
        ("Bash", "command", {}),
        "context:",
        first_run=[("Trust this folder", "Enter")],
        dialog="Approve once",
        question=("AskUserQuestion", {"questions": [QUESTION]}),
        subagent=("Agent", ERRAND | {"subagent_type": "explore"}),
    ),
    "pi": Habits(("bash", "command", {}), "mock", dialog="May it run?", quit="/quit"),
    "hermes": Habits(
        ("terminal", "command", {}),
        "Welcome to Hermes",
        dialog="Allow once",
        refuse=("Down", "Down", "Down", "Enter"),
        question=("clarify", {"question": "Which fruit?", "choices": ["Apples", "Pears"]}),
        interrupt=("C-c",),
        subagent=("delegate_task", {"goal": "look around"}),
    ),
    "cline": Habits(
        ("run_commands", "commands", {}),
        "What can I do for you",
        each_run=[("any other key to close", "Escape")],  # An advertisement.
        dialog="Approve",
        grant="y",
        refuse=("n",),
        question=("ask_question", {"question": "Which fruit?", "options": ["Apples", "Pears"]}),
        subagent=("spawn_agent", {"systemPrompt": "You look.", "task": "look around"}),
    ),
    "goose": Habits(
        ("shell", "command", {}),
        "Enter to send",
        dialog="Always Allow",
        refuse=("Down", "Down", "Enter"),
        subagent=("delegate", {"instructions": "look around"}),
        interrupt=("C-c",),
    ),
    "droid": Habits(
        ("Execute", "command", {"summary": "x", "riskLevel": "low", "riskLevelReason": "x"}),
    ),
    "codebuddy": Habits(
        ("Bash", "command", DESCRIBED),
        subagent=("Agent", ERRAND | {"subagent_type": "general-purpose"}),
    ),
}
