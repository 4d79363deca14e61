#include "server/files/file_reader.h"

#include <dirent.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <string>
#include <system_error>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "absl/time/time.h"

namespace erun::status {
namespace {

constexpr uint32_t kEntryEvents =
    IN_CREATE | IN_DELETE | IN_MOVE | IN_ATTRIB | IN_DELETE_SELF | IN_MOVE_SELF;
constexpr uint32_t kContentEvents = kEntryEvents | IN_MODIFY;

FileKind KindOfMode(mode_t mode) {
  if (S_ISREG(mode)) return FileKind::kFile;
  if (S_ISDIR(mode)) return FileKind::kDirectory;
  return S_ISLNK(mode) ? FileKind::kSymlink : FileKind::kOther;
}

FileKind KindOfEntry(const std::string& path) {
  struct stat info{};
  return lstat(path.c_str(), &info) == 0 ? KindOfMode(info.st_mode)
                                         : FileKind::kMissing;
}

// Whether files here can change without this kernel's knowing.
bool IsRemote(const std::string& path) {
  // NFS, 9p, FUSE (virtiofs too), CIFS, SMB2 and Ceph.
  constexpr uint32_t kRemote[] = {NFS_SUPER_MAGIC, V9FS_MAGIC, 0x65735546,
                                  0xff534d42,      0xfe534d42, 0x00c36400};
  struct statfs info{};
  return statfs(path.c_str(), &info) == 0 &&
         std::ranges::count(kRemote, static_cast<uint32_t>(info.f_type)) > 0;
}

}  // namespace

FileStamp FileStamp::Of(const std::string& path) {
  struct stat info{};
  if (stat(path.c_str(), &info) != 0) return {};
  const absl::Time changed = absl::TimeFromTimespec(info.st_ctim);
  // The kernel's file clock ticks every 10 ms at worst; a file system that
  // keeps no fractions may round by two seconds.
  const absl::Duration tick =
      info.st_ctim.tv_nsec == 0 ? absl::Seconds(2) : absl::Milliseconds(20);
  return {.kind = KindOfMode(info.st_mode),
          .inode = info.st_ino,
          .size = info.st_size,
          .changed_ns = absl::ToUnixNanos(changed),
          .settled = absl::Now() - changed > tick};
}

bool FileStamp::Matches(const FileStamp& current) const {
  return settled && kind == current.kind && inode == current.inode &&
         size == current.size && changed_ns == current.changed_ns;
}

absl::StatusOr<std::string> FileReader::Read(const std::string& path,
                                             size_t max_bytes) {
  return ReadFile(path, max_bytes, /*tail=*/false);
}

absl::StatusOr<std::string> FileReader::ReadTail(const std::string& path,
                                                 size_t bytes) {
  return ReadFile(path, bytes, /*tail=*/true);
}

absl::StatusOr<std::vector<FileReader::Entry>> FileReader::List(
    const std::string& path) {
  Track(path, kEntryEvents);
  return Entries(path);
}

absl::StatusOr<std::vector<FileReader::Entry>> FileReader::ListWithContents(
    const std::string& path) {
  const bool watched = Track(path, kContentEvents);
  absl::StatusOr<std::vector<Entry>> entries = Entries(path);
  if (!entries.ok()) return entries;
  for (const Entry& entry : *entries) {
    if (watched && entry.kind != FileKind::kSymlink) continue;
    const std::string file = absl::StrCat(path, "/", entry.name);
    stamps_.emplace_back(file, FileStamp::Of(file));
  }
  return entries;
}

FileKind FileReader::Kind(const std::string& path) {
  const Coverage route = WatchRoute(path);
  const FileKind kind = FileStamp::Of(path).kind;
  if (route == Coverage::kUnwatchable) kinds_.emplace_back(path, kind);
  return kind;
}

bool FileReader::Unchanged() const {
  const auto same_stamp = [](const auto& seen) {
    return seen.second.Matches(FileStamp::Of(seen.first));
  };
  const auto same_kind = [](const auto& seen) {
    return seen.second == FileStamp::Of(seen.first).kind;
  };
  return !stale_ && std::ranges::all_of(stamps_, same_stamp) &&
         std::ranges::all_of(kinds_, same_kind);
}

bool FileReader::Track(const std::string& path, uint32_t events) {
  Coverage coverage = WatchRoute(path);
  // The file's own watch sees a write through a hard link or a bind mount.
  if (coverage == Coverage::kWatched) coverage = Watch(path, events, "");
  if (coverage != Coverage::kUnwatchable) return true;
  stamps_.emplace_back(path, FileStamp::Of(path));
  return false;
}

FileReader::Coverage FileReader::WatchRoute(const std::string& path) {
  if (path == "/") return Coverage::kWatched;
  const size_t slash = path.rfind('/');
  if (watcher_.inotify_ < 0 || slash == std::string::npos) {
    return Coverage::kUnwatchable;
  }
  if (const auto known = routes_.find(path); known != routes_.end()) {
    return known->second;
  }
  // From the root down, and each watch before the look that it protects.
  const std::string parent = path.substr(0, std::max<size_t>(slash, 1));
  Coverage coverage = WatchRoute(parent);
  if (coverage == Coverage::kWatched) {
    coverage = Watch(parent, kEntryEvents, path.substr(slash + 1));
  }
  if (coverage == Coverage::kWatched) {
    const FileKind kind = KindOfEntry(path);
    if (kind == FileKind::kMissing) coverage = Coverage::kMissing;
    if (kind == FileKind::kSymlink) coverage = Coverage::kUnwatchable;
  }
  return routes_[path] = coverage;
}

FileReader::Coverage FileReader::Watch(const std::string& path, uint32_t events,
                                       const std::string& name) {
  const int descriptor = watcher_.Watch(path, events, name, &stale_);
  if (descriptor < 0) {
    // If it has just gone, its parent's watch has seen that.
    return errno == ENOENT ? Coverage::kMissing : Coverage::kUnwatchable;
  }
  interests_.emplace(descriptor, name);
  return IsRemote(path) ? Coverage::kUnwatchable : Coverage::kWatched;
}

absl::StatusOr<std::string> FileReader::ReadFile(const std::string& path,
                                                 size_t bytes, bool tail) {
  Track(path, kContentEvents);
  const int file = open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC);
  if (file < 0) return Failure(path);
  const absl::Cleanup closer = [file] { close(file); };
  struct stat info{};
  if (fstat(file, &info) != 0) return Failure(path);
  if (!S_ISREG(info.st_mode)) {
    return absl::FailedPreconditionError(path + " is not a regular file");
  }
  const auto size = static_cast<size_t>(info.st_size);
  if (size > bytes && !tail) {
    return absl::FailedPreconditionError(
        absl::StrCat(path, " is ", size, " bytes, over the limit of ", bytes));
  }
  std::string content(std::min(size, bytes), '\0');
  const ssize_t got = pread(file, content.data(), content.size(),
                            static_cast<off_t>(size - content.size()));
  if (got < 0) return Failure(path);
  content.resize(got);
  return content;
}

absl::StatusOr<std::vector<FileReader::Entry>> FileReader::Entries(
    const std::string& path) {
  DIR* folder = opendir(path.c_str());
  if (folder == nullptr) return Failure(path);
  const absl::Cleanup closer = [folder] { closedir(folder); };
  std::vector<Entry> entries;
  while (const dirent* entry = readdir(folder)) {
    const std::string_view name = entry->d_name;
    if (name == "." || name == "..") continue;
    entries.push_back(
        {std::string(name), entry->d_type == DT_UNKNOWN
                                ? KindOfEntry(absl::StrCat(path, "/", name))
                                : KindOfMode(DTTOIF(entry->d_type))});
  }
  std::ranges::sort(entries, {}, &Entry::name);
  return entries;
}

absl::Status FileReader::Failure(const std::string& path) {
  const int error = errno;
  const std::string message = absl::StrCat(
      "cannot read ", path, ": ", std::generic_category().message(error));
  if (error == ENOENT || error == ENOTDIR || error == ENAMETOOLONG) {
    return absl::NotFoundError(message);
  }
  DoNotCache();  // It may be a lack of descriptors.
  return absl::InternalError(message);
}

}  // namespace erun::status
