// Keeps what was parsed from files for as long as the files do not change.
//
// The promise: a request that calls FileWatcher::Drain() after another
// process's write returned never gets a value from before that write.
#ifndef SERVER_FILES_FILE_CACHE_H_
#define SERVER_FILES_FILE_CACHE_H_

#include <functional>
#include <memory>
#include <mutex>
#include <utility>

#include "server/files/file_reader.h"
#include "server/files/file_watcher.h"

namespace erun::status {

// An immutable snapshot of some files, loaded again when any of them changes.
// Thread-safe.
template <typename T>
class Cached {
 public:
  // `load` must look at files only through its argument. Errors are part of T.
  Cached(FileWatcher& watcher, std::function<T(FileReader&)> load)
      : watcher_(watcher), load_(std::move(load)) {}

  // Returns the snapshot, or null if it must be loaded. Does not block.
  std::shared_ptr<const T> IfFresh() const {
    std::unique_lock lock(mutex_);
    std::shared_ptr<const Entry> entry = entry_;
    lock.unlock();
    if (entry == nullptr || !entry->reader->Unchanged()) return nullptr;
    const T* value = &entry->value;
    return {std::move(entry), value};
  }

  // Returns the snapshot, loading it if need be. Call it on a Pool.
  std::shared_ptr<const T> Get() {
    if (auto value = IfFresh()) return value;
    const std::lock_guard loading(load_mutex_);
    if (auto value = IfFresh()) return value;
    auto reader = std::make_unique<FileReader>(watcher_);
    T value = load_(*reader);
    auto entry = std::make_shared<Entry>(std::move(reader), std::move(value));
    std::shared_ptr<const Entry> old;  // Freed outside the lock.
    const std::lock_guard lock(mutex_);
    old = std::exchange(entry_, entry);
    return {entry, &entry->value};
  }

 private:
  struct Entry {
    std::unique_ptr<FileReader> reader;
    T value;
  };

  FileWatcher& watcher_;
  const std::function<T(FileReader&)> load_;
  std::mutex load_mutex_;
  mutable std::mutex mutex_;
  std::shared_ptr<const Entry> entry_;
};

}  // namespace erun::status

#endif  // SERVER_FILES_FILE_CACHE_H_
