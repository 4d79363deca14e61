#include "server/agents/ancestry.h"

#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <climits>
#include <optional>
#include <string>
#include <string_view>

#include "server/home/paths.h"

namespace erun::status::hook {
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
  char path[PATH_MAX] = {};
  const std::string link = "/proc/" + std::to_string(process.id.pid) + "/exe";
  if (readlink(link.c_str(), path, sizeof path - 1) < 0) return false;
  const std::string_view program = path;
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

}  // namespace erun::status::hook
