// What `erun-status run` knows of the agents under it. Failures throw
// StoreError.
#ifndef SERVER_AGENTS_RUN_H_
#define SERVER_AGENTS_RUN_H_

#include <cstdint>
#include <span>
#include <string>

#include "server/base/instant.h"
#include "server/base/target.h"
#include "server/platform/oom.h"

namespace erun::status::agents {

// How a command ended.
struct CommandEnd {
  int64_t pid = 0;
  int code = 0;  // As a shell gives it: 128 + a signal, if one killed it.
  OomWatch oom = OomWatch(OomCount());
};

class Run {
 public:
  // Sets the variables by which the hooks under this process know the run, and
  // the parts of `target` that are not empty.
  explicit Run(const Target& target);

  // Reports the end of each process whose hooks fired under the run.
  void EndHookedSessions(const CommandEnd& end) const;

  // Reports the end of one session, even if it fired no hook.
  void EndSession(const Target& target, const std::string& id,
                  const CommandEnd& end) const;

 private:
  const Instant began_ = Instant::Now();
  const std::string name_;
};

// Returns why a run cannot follow this command's sessions; empty if it can.
std::string RunWarning(std::span<const std::string> command);

}  // namespace erun::status::agents

#endif  // SERVER_AGENTS_RUN_H_
