#ifndef SERVER_FILES_FILE_READER_H_
#define SERVER_FILES_FILE_READER_H_

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "server/base/file.h"
#include "server/files/file_watcher.h"

namespace erun::status {

enum class FileKind : uint8_t { kMissing, kFile, kDirectory, kSymlink, kOther };

// Tells one version of a file from another, without reading it.
struct FileStamp {
  // Stamps what `path` leads to; a missing file has a stamp too.
  static FileStamp Of(const std::string& path);

  // Whether the file is known to be as it was. Clocks are coarse, so a stamp
  // taken just after a write proves nothing.
  bool Matches(const FileStamp& current) const;

  FileKind kind = FileKind::kMissing;
  uint64_t inode = 0;
  int64_t size = 0;
  int64_t changed_ns = 0;
  bool settled = true;
};

// Reads files for one snapshot, and remembers what it looked at, what was
// missing included. Paths are absolute. Only Unchanged() is thread-safe.
class FileReader {
 public:
  struct Entry {
    std::string name;
    FileKind kind;  // Of the entry itself: a symlink is not followed.
  };

  static constexpr size_t kMaxFileBytes = 1 << 20;

  explicit FileReader(FileWatcher& watcher) : watcher_(watcher) {}
  FileReader(const FileReader&) = delete;
  ~FileReader() { watcher_.Unwatch(interests_, &stale_); }

  // Returns a file's bytes. The error is NotFound if it is missing,
  // FailedPrecondition if it is too large or no regular file, else Internal,
  // and names the path. A FIFO does not block it.
  absl::StatusOr<std::string> Read(const std::string& path,
                                   size_t max_bytes = kMaxFileBytes);

  // Returns at most the last `bytes` of a file of any size; errors as above.
  absl::StatusOr<std::string> ReadTail(const std::string& path, size_t bytes);

  // Returns a folder's entries by name; errors as above. Only the names and
  // kinds are tracked.
  absl::StatusOr<std::vector<Entry>> List(const std::string& path);

  // As List(), and tracks the entries' contents too, so that the caller may
  // read them by other means.
  absl::StatusOr<std::vector<Entry>> ListWithContents(const std::string& path);

  // Returns what `path` leads to, following symlinks.
  FileKind Kind(const std::string& path);

  // Makes the snapshot serve only the request that loads it: for an error that
  // can pass with no change to a file.
  void DoNotCache() { stale_ = true; }

  // Whether all that was looked at is as it was, as of the last Drain().
  bool Unchanged() const;

 private:
  enum class Coverage : uint8_t { kWatched, kMissing, kUnwatchable };

  // Arranges to notice a change to `path`. Returns false if that takes stamps.
  bool Track(const std::string& path, Inotify::Changes changes);
  // Watches each step of `path` in its parent folder.
  Coverage WatchRoute(const std::string& path);
  Coverage Watch(const std::string& path, Inotify::Changes changes,
                 const std::string& name);
  absl::StatusOr<std::string> ReadTracked(const std::string& path,
                                          const ReadOptions& options);
  absl::StatusOr<std::vector<Entry>> Entries(const std::string& path);
  absl::Status Failure(const std::string& path);

  FileWatcher& watcher_;
  std::atomic<bool> stale_ = false;
  std::set<FileWatcher::Interest> interests_;
  std::map<std::string, Coverage> routes_;
  std::vector<std::pair<std::string, FileStamp>> stamps_;
  std::vector<std::pair<std::string, FileKind>> kinds_;
};

}  // namespace erun::status

#endif  // SERVER_FILES_FILE_READER_H_
