#ifndef SERVER_STORE_FILE_EVENT_STORE_H_
#define SERVER_STORE_FILE_EVENT_STORE_H_

#include <atomic>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/base/thread_annotations.h"
#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "absl/time/time.h"
#include "server/base/pool.h"
#include "server/files/file_cache.h"
#include "server/home/event_log.h"
#include "server/store/event_store.h"

namespace erun::status {

// The events of this home's log.
class FileEventStore final : public EventStore {
 public:
  struct Options {
    // Older events are not given, though their segment may still be there.
    absl::Duration keep = absl::InfiniteDuration();
    // Told of each read that asks for environments' states, on a pool thread.
    std::function<void(const Visibility&)> on_states_read;
  };

  // Stop the pool before destroying this.
  FileEventStore(FileWatcher& watcher, Pool& pool, Options options);

  void Read(EventQuery query, Callback<EventPage> done) override;
  void End(const Visibility& visibility, Callback<std::string> done) override;
  void OnAppend(std::function<void(std::string_view)> appended) override;

 private:
  // Blocks, and throws StoreError.
  EventPage ReadPage(const EventQuery& query);

  FileWatcher& watcher_;
  Pool& pool_;
  const Options options_;
  absl::Mutex mutex_;
  std::vector<std::function<void(std::string_view)>> listeners_
      ABSL_GUARDED_BY(mutex_);
  std::atomic<bool> following_ = false;  // Set once there is a listener.
  // Holds nothing. Once it is loaded, the next change of the log is announced.
  Cached<bool> tripwire_;
};

}  // namespace erun::status

#endif  // SERVER_STORE_FILE_EVENT_STORE_H_
