#ifndef SERVER_SERVICE_EDGE_ANNOUNCER_H_
#define SERVER_SERVICE_EDGE_ANNOUNCER_H_

#include <optional>
#include <set>

#include "absl/base/thread_annotations.h"
#include "absl/synchronization/mutex.h"
#include "server/base/target.h"

namespace erun::status {

// Passes word of a change from the caches to those who follow the overview.
// Thread-safe.
class Announcer {
 public:
  class Listener {
   public:
    // One environment changed, or else any may have. It must not block.
    virtual void OnChange(const std::optional<Target>& target) = 0;

   protected:
    ~Listener() = default;
  };

  void Add(Listener* listener) {
    const absl::MutexLock lock(mutex_);
    listeners_.insert(listener);
  }

  // Waits for an announcement that is under way.
  void Remove(Listener* listener) {
    const absl::MutexLock lock(mutex_);
    listeners_.erase(listener);
  }

  void Announce(const std::optional<Target>& target) {
    const absl::MutexLock lock(mutex_);
    for (Listener* listener : listeners_) listener->OnChange(target);
  }

 private:
  absl::Mutex mutex_;
  std::set<Listener*> listeners_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace erun::status

#endif  // SERVER_SERVICE_EDGE_ANNOUNCER_H_
