#ifndef SERVER_SERVICE_VIEW_FOLLOWER_H_
#define SERVER_SERVICE_VIEW_FOLLOWER_H_

#include <functional>
#include <memory>
#include <thread>

#include "absl/base/thread_annotations.h"
#include "absl/functional/function_ref.h"
#include "absl/synchronization/mutex.h"
#include "server/base/target.h"
#include "server/service/backend.h"
#include "server/service/view.h"

namespace erun::status {

// Follows the overview inside the process, on a thread of its own. Destroy it
// before its backend.
class ViewFollower {
 public:
  // Is given the view at the start, after changes, and each second. It may
  // block: the changes made meanwhile come together. ViewDiff tells them.
  using OnView = std::function<void(const View&)>;

  // `follow` is a backend's. See ViewSource::Options for the next two.
  ViewFollower(
      absl::FunctionRef<std::unique_ptr<ViewSource>(ViewSource::Options)>
          follow,
      Visibility visibility, bool runs_commands, OnView on_view);
  ~ViewFollower();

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

#endif  // SERVER_SERVICE_VIEW_FOLLOWER_H_
