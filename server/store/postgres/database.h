#ifndef SERVER_STORE_POSTGRES_DATABASE_H_
#define SERVER_STORE_POSTGRES_DATABASE_H_

#include <cstddef>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "absl/base/thread_annotations.h"
#include "absl/functional/any_invocable.h"
#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "server/base/callback.h"
#include "server/base/pool.h"
#include "server/store/postgres/connection.h"
#include "server/store/postgres/watchdog.h"

namespace erun::status::postgres {

// A pool of connections, each with a thread to wait on it. A connection that is
// lost is replaced when it is next needed. Thread-safe, and never blocks unless
// it says so.
//
// Statements wait in lanes, and no lane gets all the connections. A request's
// lane is its tenant. The server's own lanes begin with a space, as no tenant
// does.
//
// The cause of a database's failure goes to the log, and not to the caller.
class Database {
 public:
  // Connects once, so that a wrong URL or schema stops start-up. Blocks.
  static absl::StatusOr<std::unique_ptr<Database>> Open(std::string url,
                                                        size_t connections);

  // Runs a statement. It has committed by the time `done` has rows.
  void Run(std::string lane, Query query, Callback<Rows> done);

  // The same, but blocks.
  absl::StatusOr<Rows> RunAndWait(std::string lane, Query query);

  // Completes with OK if the database soon says that it can serve.
  void Check(Done done);

  // Refuses the statements that wait and later ones, and gives those that run a
  // second to complete. Blocks.
  void Stop();

 private:
  using Work = absl::AnyInvocable<absl::StatusOr<Rows>(Connection&)>;

  Database(std::string url, size_t connections);

  void Post(std::string lane, Work work, Callback<Rows> done);
  // Counts a statement into its lane, unless that is full; or out of it.
  bool Enter(const std::string& lane);
  void Leave(const std::string& lane);
  absl::StatusOr<Rows> Perform(Work& work);
  absl::StatusOr<std::unique_ptr<Connection>> Take();
  absl::StatusOr<std::unique_ptr<Connection>> Connect();
  // Logs a failure unless it was the last one, and returns what callers see.
  absl::Status Conceal(const absl::Status& failure);

  const std::string url_;
  Watchdog watchdog_;
  absl::Mutex mutex_;
  std::vector<std::unique_ptr<Connection>> idle_ ABSL_GUARDED_BY(mutex_);
  std::map<std::string, size_t> waiting_ ABSL_GUARDED_BY(mutex_);
  std::string last_failure_ ABSL_GUARDED_BY(mutex_);
  Pool pool_;
};

}  // namespace erun::status::postgres

#endif  // SERVER_STORE_POSTGRES_DATABASE_H_
