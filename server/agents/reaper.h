#ifndef SERVER_AGENTS_REAPER_H_
#define SERVER_AGENTS_REAPER_H_

#include <thread>

#include "server/base/target.h"

namespace erun::status {

// Reports `exit` for each hooked session whose agent has died, since no hook
// fires on a crash or a kill. It keeps nothing but what the hook recorded, so
// it also finds the deaths from before it started. It likewise reports what a
// live agent says only in its own files (see unhooked.h).
class Reaper {
 public:
  // Looks twice a second, on its own thread, until it is destroyed.
  explicit Reaper(Visibility visibility);

 private:
  std::jthread thread_;
};

}  // namespace erun::status

#endif  // SERVER_AGENTS_REAPER_H_
