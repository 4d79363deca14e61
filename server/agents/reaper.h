// Reports what no hook does: a crash, a kill, and what an agent says only in
// its own files. It goes by what the hooks recorded, so it also finds what
// happened before it started.
#ifndef SERVER_AGENTS_REAPER_H_
#define SERVER_AGENTS_REAPER_H_

#include <thread>

#include "absl/time/time.h"
#include "server/base/target.h"

namespace erun::status::agents {

// Looks once, for a command that is about to read sessions with no server. What
// it cannot write, it leaves.
void ReapOnce(const Visibility& visibility);

struct ReaperOptions {
  Visibility visibility;
  bool use_inotify = true;
  // A server also ends the sessions of a container or a boot that has gone,
  // renews leases, and logs the changes that erun itself makes.
  bool is_server = false;
  // How long a session stays once it has ended.
  absl::Duration keep_ended = absl::InfiniteDuration();
};

// Looks twice a second, on its own thread, until it is destroyed. Unless it is
// a server's, it has looked once by the time that it is constructed.
class Reaper {
 public:
  explicit Reaper(ReaperOptions options);

 private:
  std::jthread thread_;
};

}  // namespace erun::status::agents

#endif  // SERVER_AGENTS_REAPER_H_
