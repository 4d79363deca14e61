// Keeps what was parsed from files for as long as the files do not change.
//
// The promise: a request that calls FileWatcher::Drain() after another
// process's write returned never gets a value from before that write.
#ifndef SERVER_FILES_FILE_CACHE_H_
#define SERVER_FILES_FILE_CACHE_H_

#include <functional>
#include <memory>
#include <utility>

#include "absl/base/thread_annotations.h"
#include "absl/synchronization/mutex.h"
#include "server/files/file_reader.h"
#include "server/files/file_watcher.h"

namespace erun::status {

// An immutable snapshot of some files, loaded again when any of them changes.
// Thread-safe.
template <typename T>
class Cached {
 public:
  // `load` must look at files only through its argument. Errors are part of T.
  // `on_stale` is as a FileReader's, for each snapshot.
  Cached(FileWatcher& watcher, std::function<T(FileReader&)> load,
         std::function<void()> on_stale = nullptr)
      : watcher_(watcher),
        load_(std::move(load)),
        on_stale_(std::move(on_stale)) {}

  // Returns the snapshot, or null if that takes a look at a file. Does not
  // block.
  std::shared_ptr<const T> IfFresh() const {
    const std::shared_ptr<const Entry> entry = Last();
    return entry && entry->reader->IsWatched() ? IfUnchanged(entry) : nullptr;
  }

  // Returns the snapshot, loading it if need be. Call it on a Pool.
  std::shared_ptr<const T> Get() {
    if (auto value = IfUnchanged(Last())) return value;
    const absl::MutexLock loading(load_mutex_);
    if (auto value = IfUnchanged(Last())) return value;
    auto reader = std::make_unique<FileReader>(watcher_, on_stale_);
    T value = load_(*reader);
    auto entry = std::make_shared<Entry>(std::move(reader), std::move(value));
    std::shared_ptr<const Entry> old;  // Freed outside the lock.
    const absl::MutexLock lock(mutex_);
    old = std::exchange(entry_, entry);
    return {entry, &entry->value};
  }

  // Whether it holds a snapshot that is known to be outdated. Does not block.
  bool IsStale() const {
    const std::shared_ptr<const Entry> entry = Last();
    return entry && entry->reader->IsStale();
  }

 private:
  struct Entry {
    std::unique_ptr<FileReader> reader;
    T value;
  };

  std::shared_ptr<const Entry> Last() const {
    const absl::MutexLock lock(mutex_);
    return entry_;
  }

  static std::shared_ptr<const T> IfUnchanged(
      const std::shared_ptr<const Entry>& entry) {
    if (entry == nullptr || !entry->reader->Unchanged()) return nullptr;
    return {entry, &entry->value};
  }

  FileWatcher& watcher_;
  const std::function<T(FileReader&)> load_;
  const std::function<void()> on_stale_;
  absl::Mutex load_mutex_;  // Lets one thread load at a time.
  mutable absl::Mutex mutex_ ABSL_ACQUIRED_AFTER(load_mutex_);
  std::shared_ptr<const Entry> entry_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace erun::status

#endif  // SERVER_FILES_FILE_CACHE_H_
