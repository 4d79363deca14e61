#ifndef SERVER_STORE_POSTGRES_DATABASE_H_
#define SERVER_STORE_POSTGRES_DATABASE_H_

#include <cstddef>
#include <memory>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "absl/functional/any_invocable.h"
#include "absl/status/statusor.h"
#include "server/base/callback.h"
#include "server/base/pool.h"
#include "server/store/postgres/connection.h"
#include "server/store/postgres/watchdog.h"

namespace erun::status::postgres {

// A pool of connections, each with a thread to wait on it. A connection that is
// lost is replaced when it is next needed. Thread-safe, and never blocks.
//
// The cause of a database's failure goes to the log, and not to the caller.
class Database {
 public:
  // Connects once, so that a wrong URL or schema stops start-up. Blocks.
  static absl::StatusOr<std::unique_ptr<Database>> Open(std::string url,
                                                        size_t connections);

  // Runs a statement. It has committed by the time `done` has rows.
  void Run(Query query, Callback<Rows> done);

  // Completes with OK if the database answers, and its schema is still ours.
  void Check(Done done);

  // Completes the calls in flight, and refuses later ones. Blocks.
  void Stop() { pool_.Stop(); }

 private:
  using Work = absl::AnyInvocable<absl::StatusOr<Rows>(Connection&)>;

  Database(std::string url, size_t connections)
      : url_(std::move(url)), pool_(connections) {}

  void Post(Work work, Callback<Rows> done);
  absl::StatusOr<Rows> Perform(Work& work);
  absl::StatusOr<std::unique_ptr<Connection>> Take();
  absl::StatusOr<std::unique_ptr<Connection>> Connect();
  // Logs a failure unless it was the last one, and returns what callers see.
  absl::Status Conceal(const absl::Status& failure);

  const std::string url_;
  Watchdog watchdog_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Connection>> idle_;
  std::string last_failure_;
  Pool pool_;
};

}  // namespace erun::status::postgres

#endif  // SERVER_STORE_POSTGRES_DATABASE_H_
