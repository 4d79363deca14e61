#ifndef SERVER_SERVICE_FEEDS_H_
#define SERVER_SERVICE_FEEDS_H_

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <thread>
#include <vector>

#include "absl/base/thread_annotations.h"
#include "absl/synchronization/mutex.h"
#include "absl/time/time.h"
#include "server/service/backend.h"
#include "server/service/feed.h"
#include "server/service/stream.h"

namespace erun::status {

// Runs the watches. Readers who may see the same things share a feed, and one
// thread starts each feed's reads without waiting for any. Thread-safe; it must
// outlive its streams and those reads.
class Feeds {
 public:
  using Follow =
      std::function<std::unique_ptr<ViewSource>(ViewSource::Options)>;

  explicit Feeds(Follow follow);
  ~Feeds();

  // Opens a stream that ends at `expires`. Its snapshot is read after this.
  std::unique_ptr<Stream> Open(const Visibility& visibility, absl::Time expires,
                               std::function<void()> wake);

  // Ends every stream, and later ones at once.
  void Stop();

 private:
  using Occasion = ViewSource::Occasion;

  struct Entry {
    const Visibility visibility;
    Feed feed;
    // These two are guarded by `mutex_`.
    std::optional<Occasion> due;
    bool reading = false;
    std::unique_ptr<ViewSource> source;  // Only the thread touches it.
  };

  void Run();
  // Drops the feeds that nobody reads, and makes the others due.
  void Tick();
  void StartRead(Entry& entry);
  void MarkDue(Entry& entry, Occasion occasion)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  bool HasWork() const ABSL_SHARED_LOCKS_REQUIRED(mutex_) {
    return stopped_ || !ready_.empty();
  }

  const Follow follow_;
  absl::Mutex mutex_;  // Taken before a feed's own.
  // The entries that are due, and not being read.
  std::vector<Entry*> ready_ ABSL_GUARDED_BY(mutex_);
  bool stopped_ ABSL_GUARDED_BY(mutex_) = false;
  std::thread thread_ ABSL_GUARDED_BY(mutex_);
  // Last, since a source may announce a change until it is destroyed.
  std::map<Visibility, std::unique_ptr<Entry>> entries_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace erun::status

#endif  // SERVER_SERVICE_FEEDS_H_
