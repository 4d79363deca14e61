#ifndef SERVER_STORE_FILE_SESSION_STORE_H_
#define SERVER_STORE_FILE_SESSION_STORE_H_

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "server/base/pool.h"
#include "server/files/file_cache.h"
#include "server/home/paths.h"
#include "server/home/session_id.h"
#include "server/store/session_store.h"

namespace erun::status {

// Keeps sessions in erun's files, which hooks and erun itself also write. It
// caches each environment that it lists, so list only those that exist. Stop
// the pool before destroying it.
class FileSessionStore final : public SessionStore {
 public:
  // The default root throws StoreError if there is no home folder.
  FileSessionStore(FileWatcher& watcher, Pool& pool,
                   std::string activity_root = ActivityRoot(),
                   size_t limit = kMaxSessions);
  ~FileSessionStore() override;

  void CheckRegistered(const Target&, Done done) override {
    done(absl::OkStatus());
  }

  // Completes inline if no file has changed. A session that has not changed
  // keeps its pointer from one list to the next.
  void List(const Target& target,
            Callback<std::shared_ptr<const Sessions>> done) override;
  void Get(const Target& target, const std::string& session_id,
           Callback<std::shared_ptr<const Sessions>> done) override;
  void Report(const Target& target, v1::AISessionReport report,
              Callback<v1::AISessionStatus> done) override;

  // The rest answer as of the caller's last FileWatcher::Drain().

  // As List(), but blocks.
  absl::StatusOr<std::shared_ptr<const Sessions>> Load(const Target& target);

  // The environments that have recorded sessions, sorted. Blocks.
  std::shared_ptr<const std::vector<Target>> Targets() {
    return targets_.Get();
  }
  // The same, or null if that would block.
  std::shared_ptr<const std::vector<Target>> TargetsIfFresh() const {
    return targets_.IfFresh();
  }

  // Whether `target` is among them. Blocks.
  bool Known(const Target& target);
  // The same, or nothing if that would block.
  std::optional<bool> KnownIfFresh(const Target& target) const;

 private:
  class Listing;

  absl::StatusOr<Listing*> ListingOf(const Target& target);

  FileWatcher& watcher_;
  Pool& pool_;
  const std::string root_;
  const size_t limit_;
  Cached<std::vector<Target>> targets_;
  std::mutex mutex_;
  std::map<Target, std::unique_ptr<Listing>> listings_;
};

}  // namespace erun::status

#endif  // SERVER_STORE_FILE_SESSION_STORE_H_
