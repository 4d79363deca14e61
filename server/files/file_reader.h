#ifndef SERVER_FILES_FILE_READER_H_
#define SERVER_FILES_FILE_READER_H_

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "server/base/file.h"
#include "server/files/file_watcher.h"

namespace erun::status {

enum class FileKind : uint8_t { kMissing, kFile, kDirectory, kSymlink, kOther };

// Of the entry itself: a symlink is not followed.
FileKind KindOfEntry(const std::string& path);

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
// missing included. Paths are absolute. Once the reading is over, the
// const members are thread-safe.
class FileReader {
 public:
  struct Entry {
    std::string name;
    FileKind kind;  // Of the entry itself: a symlink is not followed.
  };

  static constexpr size_t kMaxFileBytes = 1 << 20;

  // `on_stale`, if given, is called once inside Drain(), when inotify tells of
  // the first change.
  explicit FileReader(FileWatcher& watcher,
                      std::function<void()> on_stale = nullptr);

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

  // The same, but tracks nothing.
  absl::StatusOr<std::vector<Entry>> ListUntracked(const std::string& path);

  // Returns what `path` leads to, following symlinks.
  FileKind Kind(const std::string& path);

  // Makes the snapshot serve only the request that loads it: for an error that
  // can pass with no change to a file.
  void DoNotCache() { stale_ = true; }

  // Makes the snapshot last only while `holds` does, for what no file tells.
  // The first kind is asked on network threads, so it must not block.
  void Require(std::function<bool()> holds);
  void RequireBlocking(std::function<bool()> holds);

  // The rest answer as of the last Drain().

  // Whether a change can be told without a look at any file.
  bool IsWatched() const { return looks_.empty(); }
  // Whether it is known, without such a look, that something changed.
  bool IsStale() const;
  // Whether all that was looked at is as it was. Blocks unless IsWatched().
  bool Unchanged() const;

 private:
  using Coverage = FileWatcher::Subscription::Coverage;

  // Arranges to notice a change to `path`.
  void Track(const std::string& path, Inotify::Changes changes);
  // Watches each step of `path` in its parent folder.
  Coverage WatchRoute(const std::string& path);
  absl::StatusOr<std::string> ReadTracked(const std::string& path,
                                          const ReadOptions& options);
  absl::Status Failure(const std::string& path);

  std::atomic<bool> stale_ = false;
  std::map<std::string, Coverage> routes_;
  std::vector<std::function<bool()>> conditions_;
  std::vector<std::function<bool()>> looks_;  // The conditions that may block.
  FileWatcher::Subscription watches_;         // Last, since it sets `stale_`.
};

}  // namespace erun::status

#endif  // SERVER_FILES_FILE_READER_H_
