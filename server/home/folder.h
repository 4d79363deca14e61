// Files that several processes read and write. Failures throw StoreError.
#ifndef SERVER_HOME_FOLDER_H_
#define SERVER_HOME_FOLDER_H_

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "server/base/file.h"

namespace erun::status {

// Hands a file's bytes to `parse`, unless it is missing. erun writes in place,
// so while the file is new and `parse` finds it malformed, this tries again.
void ParseFile(const std::string& path,
               const std::function<void(std::string_view)>& parse);

// Returns the names in a folder that end in `suffix`, without it, in byte
// order. A missing folder has none.
std::vector<std::string> ListFolder(const std::string& path,
                                    std::string_view suffix = "");

// Creates a folder and its parents, unless they exist.
void MakeFolders(const std::string& path);

// The right to write in a folder, which is created if need be. It excludes our
// other threads and processes, and ends with its holder, however that ends.
class LockedFolder {
 public:
  explicit LockedFolder(std::string path);

  // Writes by rename: a reader sees the old bytes or the new, and a failure
  // leaves the old. Nothing is synced to the disk.
  void Replace(const std::string& name, std::string_view bytes) const;

  // The same, but returns false if the file exists.
  bool Create(const std::string& name, std::string_view bytes) const;

  // Removes a file, unless it is missing.
  void Remove(const std::string& name) const;

  const std::string& path() const { return path_; }
  int descriptor() const { return folder_.get(); }

 private:
  void WriteDraft(const std::string& name, std::string_view bytes) const;
  [[noreturn]] void Abandon(const std::string& name) const;

  std::string path_;
  Descriptor folder_;
};

// Replaces the file at an absolute `path` with what `change` makes of its bytes
// (nothing if it is missing), under its folder's lock.
void UpdateFile(
    const std::string& path,
    const std::function<std::string(const std::optional<std::string>&)>&
        change);

}  // namespace erun::status

#endif  // SERVER_HOME_FOLDER_H_
