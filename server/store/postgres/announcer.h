#ifndef SERVER_STORE_POSTGRES_ANNOUNCER_H_
#define SERVER_STORE_POSTGRES_ANNOUNCER_H_

#include <set>
#include <thread>

#include "absl/base/thread_annotations.h"
#include "absl/synchronization/mutex.h"
#include "server/base/target.h"
#include "server/store/postgres/database.h"

namespace erun::status::postgres {

// Tells every replica's Listener of writes that have committed, many at a time.
// PostgreSQL commits the transactions that NOTIFY one by one, so a write that
// announced itself would wait for every other's disk. Thread-safe.
class Announcer {
 public:
  explicit Announcer(Database& database);
  ~Announcer();

  void Announce(Target target);

 private:
  void Work();
  bool HasWork() const ABSL_SHARED_LOCKS_REQUIRED(mutex_) {
    return stopped_ || !pending_.empty();
  }

  Database& database_;
  absl::Mutex mutex_;
  std::set<Target> pending_ ABSL_GUARDED_BY(mutex_);
  bool stopped_ ABSL_GUARDED_BY(mutex_) = false;
  std::thread thread_;
};

}  // namespace erun::status::postgres

#endif  // SERVER_STORE_POSTGRES_ANNOUNCER_H_
