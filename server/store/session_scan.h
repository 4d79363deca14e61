#ifndef SERVER_STORE_SESSION_SCAN_H_
#define SERVER_STORE_SESSION_SCAN_H_

#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "server/files/file_reader.h"
#include "server/home/session_files.h"

namespace erun::status {

// What was made of each record in a folder of sessions. A refresh reads only
// the records that changed. Not thread-safe.
template <typename T>
class SessionScan {
 public:
  struct Entry {
    std::string id;
    FileStamp stamp;
    T value;  // T() for a record that is malformed or gone.
  };

  // `ids` must be sorted. `convert` takes a record and the value that its file
  // had before. If this throws StoreError, the scan is left empty.
  template <typename Convert>
  void Refresh(const SessionFiles& files, std::vector<std::string> ids,
               Convert convert) {
    std::vector<Entry> before = std::exchange(entries_, {});
    std::vector<Entry> after;
    after.reserve(ids.size());
    auto old = before.begin();
    for (std::string& id : ids) {
      while (old != before.end() && old->id < id) ++old;
      const bool known = old != before.end() && old->id == id;
      const FileStamp stamp = FileStamp::Of(files.PathOf(id));
      T value = known ? std::move(old->value) : T();
      if (!known || !old->stamp.Matches(stamp)) {
        const std::optional<SessionRecord> record = files.ReadOrSkip(id);
        value = record ? convert(*record, value) : T();
      }
      after.push_back({std::move(id), stamp, std::move(value)});
    }
    entries_ = std::move(after);
  }

  std::vector<Entry>& entries() { return entries_; }

 private:
  std::vector<Entry> entries_;
};

}  // namespace erun::status

#endif  // SERVER_STORE_SESSION_SCAN_H_
