#include "server/store/postgres/database.h"

#include <chrono>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "server/base/errors.h"
#include "server/base/log.h"
#include "server/store/postgres/schema.h"

namespace erun::status::postgres {
namespace {

using Clock = std::chrono::steady_clock;

// The server gives up on a statement just before the watchdog would.
constexpr std::string_view kSetUp =
    "SET statement_timeout = '4s';"
    "SET default_transaction_isolation = 'read committed'";

// Whether the database is well, and it is the request that was refused.
bool IsRefusal(const absl::Status& status) {
  return absl::IsNotFound(status) || absl::IsResourceExhausted(status) ||
         absl::IsInvalidArgument(status);
}

}  // namespace

absl::StatusOr<std::unique_ptr<Database>> Database::Open(std::string url,
                                                         size_t connections) {
  std::unique_ptr<Database> database(new Database(std::move(url), connections));
  absl::StatusOr<std::unique_ptr<Connection>> first = database->Connect();
  if (!first.ok()) return first.status();
  database->idle_.push_back(*std::move(first));
  return database;
}

void Database::Run(Query query, Callback<Rows> done) {
  Post([query = std::move(query)](
           Connection& connection) { return connection.Run(query); },
       std::move(done));
}

void Database::Check(Done done) {
  Post(
      [](Connection& connection) -> absl::StatusOr<Rows> {
        if (absl::Status bad = CheckSchema(connection); !bad.ok()) return bad;
        return Rows();
      },
      [done = std::move(done)](const absl::StatusOr<Rows>& rows) mutable {
        done(rows.status());
      });
}

void Database::Post(Work work, Callback<Rows> done) {
  pool_.Post([this, posted = Clock::now(), work = std::move(work),
              done = std::move(done)](absl::Status status) mutable {
    if (!status.ok()) return done(std::move(status));
    // Else each of a long queue would wait out the time-outs of those before.
    if (Clock::now() - posted > Watchdog::kLimit) {
      return done(Conceal(
          Error(ErrorCode::kUnavailable, "no connection came free in time")));
    }
    absl::StatusOr<Rows> rows = Perform(work);
    if (!rows.ok() && !IsRefusal(rows.status())) rows = Conceal(rows.status());
    done(std::move(rows));
  });
}

absl::StatusOr<Rows> Database::Perform(Work& work) {
  absl::StatusOr<std::unique_ptr<Connection>> connection = Take();
  if (!connection.ok()) return connection.status();
  absl::StatusOr<Rows> rows;
  {
    const auto timer = watchdog_.Time(**connection);
    rows = work(**connection);
  }
  // After a failure a new connection may find a better server. The statement
  // is not sent again, since it may have committed.
  if (rows.ok() || IsRefusal(rows.status())) {
    const std::lock_guard lock(mutex_);
    idle_.push_back(*std::move(connection));
    if (!last_failure_.empty()) LogInfo("the database answers again");
    last_failure_.clear();
  }
  return rows;
}

absl::StatusOr<std::unique_ptr<Connection>> Database::Take() {
  while (true) {
    std::unique_lock lock(mutex_);
    if (idle_.empty()) break;
    std::unique_ptr<Connection> connection = std::move(idle_.back());
    idle_.pop_back();
    lock.unlock();
    if (!connection->IsLost()) return connection;
  }
  return Connect();
}

absl::StatusOr<std::unique_ptr<Connection>> Database::Connect() {
  absl::StatusOr<std::unique_ptr<Connection>> connection =
      Connection::Open(url_);
  if (!connection.ok()) return connection;
  const auto timer = watchdog_.Time(**connection);
  absl::Status status = (*connection)->RunScript(kSetUp).status();
  if (status.ok()) status = CheckSchema(**connection);
  if (!status.ok()) return status;
  return *std::move(connection);
}

absl::Status Database::Conceal(const absl::Status& failure) {
  const std::lock_guard lock(mutex_);
  if (last_failure_ != failure.message()) {
    last_failure_ = failure.message();
    LogWarning(absl::StrCat("the database failed: ", failure.message()));
  }
  return absl::IsUnavailable(failure)
             ? Error(ErrorCode::kUnavailable,
                     "the database is unavailable; the server's log says why")
             : Error(ErrorCode::kInternal,
                     "the database failed; the server's log says why");
}

}  // namespace erun::status::postgres
