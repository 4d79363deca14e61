#include "server/home/folder.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <cstdio>
#include <memory>
#include <string>
#include <system_error>
#include <thread>

#include "server/base/instant.h"
#include "server/base/store_error.h"
#include "server/platform/files.h"

namespace erun::status {
namespace {

using std::chrono::microseconds;
using std::chrono::milliseconds;
using std::chrono::seconds;
using std::chrono::steady_clock;

// The lock lets all writers use one name, so the killed leave no litter.
constexpr char kDraft[] = ".erun-status.tmp";

bool IsMissing(int error) { return error == ENOENT || error == ENOTDIR; }

bool JustChanged(const std::string& path) {
  struct stat info{};
  return stat(path.c_str(), &info) == 0 &&
         Instant::Now() < Instant::Of(info.st_ctim) + seconds(1);
}

Descriptor OpenFolder(const std::string& path) {
  constexpr int kFlags = O_RDONLY | O_DIRECTORY | O_CLOEXEC;
  int folder = open(path.c_str(), kFlags);
  if (folder < 0 && errno == ENOENT) {
    MakeFolders(path);
    folder = open(path.c_str(), kFlags);
  }
  if (folder < 0) ThrowErrno("open", path);
  return Descriptor(folder);
}

// Polls, since flock has no time-out and the holder may be suspended.
void Lock(const Descriptor& folder, const std::string& path) {
  const auto deadline = steady_clock::now() + seconds(10);
  for (microseconds pause(50); flock(folder.get(), LOCK_EX | LOCK_NB) != 0;
       pause = std::min(pause * 2, microseconds(1000))) {
    if (errno != EWOULDBLOCK) ThrowErrno("lock", path);
    if (steady_clock::now() > deadline) {
      throw StoreError(StoreError::kBusy,
                       "cannot lock " + path + ": another process holds it");
    }
    std::this_thread::sleep_for(pause);
  }
}

bool WasRemoved(const Descriptor& folder, const std::string& path) {
  struct stat held{};
  struct stat named{};
  return fstat(folder.get(), &held) == 0 && held.st_nlink == 0 &&
         (stat(path.c_str(), &named) != 0 || named.st_ino != held.st_ino);
}

}  // namespace

void ParseFile(const std::string& path,
               const std::function<void(std::string_view)>& parse) {
  for (int tries = 1; const auto bytes = ReadFile(path); ++tries) {
    try {
      return parse(*bytes);
    } catch (const StoreError& error) {
      if (tries == 5 || !JustChanged(path)) {
        throw StoreError(StoreError::kMalformed,
                         path + " is malformed: " + error.what());
      }
    }
    std::this_thread::sleep_for(milliseconds(20));
  }
}

std::vector<std::string> ListFolder(const std::string& path,
                                    std::string_view suffix) {
  const auto closer = [](DIR* opened) { closedir(opened); };
  const std::unique_ptr<DIR, decltype(closer)> folder(opendir(path.c_str()));
  if (folder == nullptr && IsMissing(errno)) return {};
  if (folder == nullptr) ThrowErrno("read", path);
  std::vector<std::string> names;
  while (const dirent* entry = readdir(folder.get())) {
    std::string_view name = entry->d_name;
    if (!name.ends_with(suffix)) continue;
    name.remove_suffix(suffix.size());
    if (!name.empty() && name != "." && name != "..") names.emplace_back(name);
  }
  std::ranges::sort(names);
  // A name that is renamed onto meanwhile may come twice.
  names.erase(std::unique(names.begin(), names.end()), names.end());
  return names;
}

void MakeFolders(const std::string& path) {
  if (mkdir(path.c_str(), 0755) == 0 || errno == EEXIST) return;
  const size_t slash = path.rfind('/');
  if (errno == ENOENT && slash != 0 && slash != std::string::npos) {
    MakeFolders(path.substr(0, slash));
    if (mkdir(path.c_str(), 0755) == 0 || errno == EEXIST) return;
  }
  ThrowErrno("create", path);
}

LockedFolder::LockedFolder(std::string path) : path_(std::move(path)) {
  do {
    folder_ = OpenFolder(path_);
    Lock(folder_, path_);
  } while (WasRemoved(folder_, path_));
}

void LockedFolder::Replace(const std::string& name,
                           std::string_view bytes) const {
  WriteDraft(name, bytes);
  // ext4 starts a write to the disk when a rename replaces a file, which takes
  // longer than all the rest of a hook's work. It does not for an exchange.
  struct stat old{};
  if (fstatat(descriptor(), name.c_str(), &old, AT_SYMLINK_NOFOLLOW) == 0 &&
      S_ISREG(old.st_mode) &&
      ExchangeFiles(path_ + '/' + kDraft, path_ + '/' + name)) {
    unlinkat(descriptor(), kDraft, 0);
  } else if (renameat(descriptor(), kDraft, descriptor(), name.c_str()) != 0) {
    Abandon(name);
  }
}

bool LockedFolder::Create(const std::string& name,
                          std::string_view bytes) const {
  WriteDraft(name, bytes);
  const bool created =
      linkat(descriptor(), kDraft, descriptor(), name.c_str(), 0) == 0;
  if (!created && errno != EEXIST) Abandon(name);
  Remove(kDraft);
  return created;
}

void LockedFolder::Remove(const std::string& name) const {
  if (unlinkat(descriptor(), name.c_str(), 0) != 0 && errno != ENOENT) {
    ThrowErrno("remove", path_ + '/' + name);
  }
}

void LockedFolder::WriteDraft(const std::string& name,
                              std::string_view bytes) const {
  constexpr int kFlags = O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC;
  Descriptor draft(openat(descriptor(), kDraft, kFlags, 0644));
  if (!draft && errno == EEXIST && unlinkat(descriptor(), kDraft, 0) == 0) {
    draft = Descriptor(openat(descriptor(), kDraft, kFlags, 0644));
  }
  if (!draft) Abandon(name);
  while (!bytes.empty()) {
    const ssize_t written = write(draft.get(), bytes.data(), bytes.size());
    if (written < 0) Abandon(name);
    bytes.remove_prefix(written);
  }
}

void LockedFolder::Abandon(const std::string& name) const {
  const int error = errno;
  unlinkat(descriptor(), kDraft, 0);
  errno = error;
  ThrowErrno("write", path_ + '/' + name);
}

void UpdateFile(
    const std::string& path,
    const std::function<std::string(const std::optional<std::string>&)>&
        change) {
  const size_t slash = path.rfind('/');
  const LockedFolder folder(path.substr(0, slash));
  folder.Replace(path.substr(slash + 1), change(ReadFile(path)));
}

}  // namespace erun::status
