#ifndef SERVER_SERVICE_FOLLOWER_H_
#define SERVER_SERVICE_FOLLOWER_H_

#include <functional>
#include <memory>
#include <thread>

#include "absl/base/thread_annotations.h"
#include "absl/synchronization/mutex.h"
#include "server/base/target.h"
#include "server/service/backend.h"
#include "server/service/view.h"

namespace erun::status {

// Follows the overview inside the process, on a thread of its own. Destroy it
// before its backend.
class Follower {
 public:
  // Is given the view at the start, after changes, and each second. It may
  // block: the changes made meanwhile come together. ViewDiff tells them.
  using OnView = std::function<void(const View&)>;

  // See ViewSource::Options for the middle two.
  Follower(Backend& backend, Visibility visibility, bool runs_commands,
           OnView on_view);
  ~Follower();

 private:
  void Run();

  const OnView on_view_;
  absl::Mutex mutex_;
  bool due_ ABSL_GUARDED_BY(mutex_) = false;
  bool stopped_ ABSL_GUARDED_BY(mutex_) = false;
  const std::unique_ptr<ViewSource> source_;
  std::thread thread_;
};

}  // namespace erun::status

#endif  // SERVER_SERVICE_FOLLOWER_H_
