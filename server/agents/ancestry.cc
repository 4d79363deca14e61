#include "server/agents/ancestry.h"

#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <optional>
#include <string>
#include <string_view>

#include "server/base/variable.h"

namespace erun::status::agents {
namespace {

bool IsShellName(std::string_view name) {
  // `timeout` is no shell, but it too ends with the hook.
  constexpr std::string_view kShells[] = {"sh",  "bash", "dash",    "zsh",
                                          "ash", "ksh",  "mksh",    "fish",
                                          "csh", "tcsh", "busybox", "timeout"};
  return std::ranges::count(kShells, name) > 0;
}

bool IsShell(const Process& process) {
  if (IsShellName(process.name)) return true;
  // A shell that runs a script takes the script's name.
  const std::string program = ProgramPath(process.id.pid);
  return IsShellName(program.substr(program.rfind('/') + 1));
}

}  // namespace

ProcessId FindAgentProcess(const Agent& agent) {
  int64_t pid = 0;
  if (agent.pid_variable != nullptr) {
    const std::string_view named = Variable(agent.pid_variable);
    std::from_chars(named.data(), named.data() + named.size(), pid);
  }
  std::optional<Process> process = FindProcess(pid > 0 ? pid : getppid());
  while (pid <= 0 && process && IsShell(*process)) {
    process = FindProcess(process->parent);
  }
  return process ? process->id : ProcessId();
}

}  // namespace erun::status::agents
