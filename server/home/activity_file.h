// Records use of an environment in erun's activity files, from which its idle
// timeout runs. Failures throw StoreError.
#ifndef SERVER_HOME_ACTIVITY_FILE_H_
#define SERVER_HOME_ACTIVITY_FILE_H_

#include <cstdint>
#include <string>

#include "server/base/instant.h"
#include "server/home/file_lock.h"

namespace erun::status {

// Something that happened in an environment.
struct ActivityEvent {
  // Its file, under the activity folder.
  std::string FileName() const { return kind + ".json"; }

  std::string kind;  // `ssh`, `api`, `mcp`, `cli`, `codex` or `process`.
  Instant at;
  bool seen_only = false;  // The source is open, but did nothing.
  int64_t bytes = 0;
  std::string client_address;
  int64_t client_bytes = 0;
};

// `lock` is one of `activity_folder`. Unless it is that of the event's file,
// another writer's count of bytes may be lost, as it may be among erun's own.
void RecordActivity(const std::string& activity_folder,
                    const ActivityEvent& event, const FileLock& lock);

}  // namespace erun::status

#endif  // SERVER_HOME_ACTIVITY_FILE_H_
