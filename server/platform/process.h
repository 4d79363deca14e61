#ifndef SERVER_PLATFORM_PROCESS_H_
#define SERVER_PLATFORM_PROCESS_H_

#include <compare>
#include <cstdint>
#include <optional>
#include <string>

namespace erun::status {

// Names one process for good: a pid alone is reused, and means nothing in
// another pid namespace.
struct ProcessId {
  int64_t pid = 0;      // 0 if the process is not known.
  int64_t started = 0;  // In clock ticks since boot.
  int64_t pid_namespace = 0;

  auto operator<=>(const ProcessId&) const = default;
};

struct Process {
  ProcessId id;
  int64_t parent = 0;
  std::string name;  // As `ps` shows it: at most 15 bytes.
  bool zombie = false;
};

// Looks up a pid of our own namespace. Gives nothing if /proc does not show it.
std::optional<Process> FindProcess(int64_t pid);

// Returns the path of the program that a process runs; empty if it is hidden.
std::string ProgramPath(int64_t pid);
std::string OwnProgramPath();

// Has the kernel kill this process when the thread that started it ends.
void DieWithParent();

// Whether some process has this pid. A zombie does not count.
bool PidIsAlive(int64_t pid);

bool IsInOurNamespace(const ProcessId& process);

// Whether the process is known to have ended. Of one in another pid namespace,
// nothing is known.
bool HasEnded(const ProcessId& process);

}  // namespace erun::status

#endif  // SERVER_PLATFORM_PROCESS_H_
