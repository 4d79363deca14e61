// Keeps a hosted server's cache of revoked token subjects in step with
// PostgreSQL, and records which subjects have called lately.
//
// A subject is the person or machine that a token was issued to. Revoking a
// subject invalidates every token issued to it until then. In the SQL, `api.`
// stands for the schema that holds this program's functions.
#include "server/store/postgres/subjects.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

#include "proto/runtime/json_writer.h"
#include "server/base/converting.h"
#include "server/base/errors.h"
#include "server/base/text.h"
#include "server/store/postgres/values.h"

namespace erun::status::postgres {
namespace {

// The queue in which these statements wait. The leading space keeps it apart
// from the tenants' queues.
constexpr char kLane[] = " subjects";
constexpr absl::Duration kPeriod = absl::Seconds(1);
// This many subjects go in one statement, which must finish within its
// time-out.
constexpr size_t kBatch = 1000;

}  // namespace

Subjects::Subjects(Database& database)
    : database_(database),
      job_(Scheduler::Shared(), "database", [this]() -> NextRun {
        // The database logs a failure, and the next run catches up.
        ReadRevocations().IgnoreError();
        RecordTokens();
        return kPeriod;
      }) {}

absl::Status Subjects::Start() {
  absl::Status status = ReadRevocations();
  if (status.ok()) job_.Wake(kPeriod);
  return status;
}

absl::Status Subjects::Check(const Caller& caller) {
  if (caller.subject.empty()) return absl::OkStatus();
  Key key = {caller.tenant, Printable(caller.subject)};
  const absl::MutexLock lock(mutex_);
  const auto revoked = revoked_at_.find(key);
  if (revoked != revoked_at_.end() && caller.issued_at <= revoked->second) {
    return Error(ErrorCode::kUnauthenticated,
                 "the token has been revoked: get a new one");
  }
  if (key.second.size() <= kMaxSubjectBytes && recent_.insert(key).second) {
    unrecorded_.push_back(std::move(key));
  }
  return absl::OkStatus();
}

void Subjects::Revoke(const std::string& tenant, const std::string& subject,
                      Callback<v1::Revocation> done) {
  database_.Run(
      tenant, {"SELECT * FROM api.revoke_subject($1, $2)", {tenant, subject}},
      Converting(std::move(done), [this, key = Key(tenant, subject)](
                                      const Rows& rows) {
        const Row& row = rows.front();
        Remember(key, TimeOf(row["revoked"]));
        v1::Revocation revocation;
        revocation.set_subject(key.second);
        *revocation.mutable_revoked_at() = TimestampOf(row["revoked"]);
        revocation.set_deleted_subscriptions(static_cast<int32_t>(
            Integer(row["deleted_subscriptions"]).value_or(0)));
        const absl::MutexLock lock(mutex_);
        revocation.set_known(IsTrue(row["known"]) || recent_.contains(key));
        return revocation;
      }));
}

void Subjects::Remember(const Key& key, absl::Time revoked_at) {
  const absl::MutexLock lock(mutex_);
  absl::Time& latest = revoked_at_[key];
  latest = std::max(latest, revoked_at);
}

// Caches the revocations made since `checkpoint_`, where "0" means all. The
// first row has the next checkpoint, and each later row is a revocation.
absl::Status Subjects::ReadRevocations() {
  const absl::StatusOr<Rows> rows = database_.RunAndWait(
      kLane, {"SELECT * FROM api.read_revocations($1)", {checkpoint_}});
  // After a failure, read everything again. The database may have been restored
  // from a backup, in which the checkpoint means something else.
  checkpoint_ = rows.ok() ? *rows->front()["checkpoint"] : "0";
  if (!rows.ok()) return rows.status();
  for (const Row& row : std::span(*rows).subspan(1)) {
    Remember({*row["revoked_tenant"], *row["revoked_subject"]},
             TimeOf(row["revoked"]));
  }
  return absl::OkStatus();
}

// Writes one batch of the subjects that have called lately, as [tenant,
// subject] pairs. `recent_` is cleared each minute, so a subject is written
// about once a minute.
void Subjects::RecordTokens() {
  json::Writer pairs;
  pairs.Raw("[");
  {
    const absl::MutexLock lock(mutex_);
    if (unrecorded_.empty()) {
      if (minute_.Elapsed()) recent_.clear();
      return;
    }
    for (size_t i = 0; i < kBatch && !unrecorded_.empty(); ++i) {
      pairs.Raw("[");
      pairs.String(unrecorded_.back().first);
      pairs.String(unrecorded_.back().second);
      pairs.Close(']');
      unrecorded_.pop_back();
    }
  }
  pairs.Close(']');
  // If this fails, the subjects are recorded when they call in a later minute.
  database_.Run(kLane,
                {"SELECT api.record_tokens($1)", {std::string(pairs.json())}},
                [](const absl::StatusOr<Rows>&) {});
}

}  // namespace erun::status::postgres
