#include "server/store/postgres/schema.h"

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <memory>
#include <string_view>
#include <utility>

#include "absl/strings/str_cat.h"
#include "server/base/errors.h"
#include "server/store/postgres/migrations.h"
#include "server/store/postgres/values.h"

namespace erun::status::postgres {
namespace {

constexpr size_t kLatest = std::size(kMigrations);

// The lock is held until the transaction ends. Its number is "erunstat".
//
// The first migration is recorded in `migrations`, and later ones in
// `additions`: a server that knows only the first stops serving if `migrations`
// has a second row. One that did more than add would say so in `only_adds`.
//
// Requests queue behind a table's lock while it is waited for, so that wait is
// short.
constexpr std::string_view kBegin = R"sql(
BEGIN ISOLATION LEVEL READ COMMITTED;
SET LOCAL statement_timeout = 0;
SELECT pg_advisory_xact_lock(7310034262419595636);
SET LOCAL lock_timeout = '2s';
CREATE SCHEMA IF NOT EXISTS erun_status;
CREATE TABLE IF NOT EXISTS erun_status.migrations (
  version integer PRIMARY KEY,
  applied_at timestamptz NOT NULL DEFAULT now()
);
CREATE TABLE IF NOT EXISTS erun_status.additions (
  version integer PRIMARY KEY,
  applied_at timestamptz NOT NULL DEFAULT now(),
  only_adds boolean NOT NULL DEFAULT true
))sql";

absl::Status Unusable(std::string_view why) {
  return Error(ErrorCode::kInvalidConfig, why);
}

// Returns the last migration that was applied, unless this program cannot run
// on the result.
absl::StatusOr<size_t> Version(Connection& connection) {
  const absl::StatusOr<Rows> rows = connection.RunScript(
      "SELECT greatest(max(version), (SELECT count(*) FROM "
      "erun_status.migrations)), max(version) FILTER (WHERE NOT only_adds) "
      "FROM erun_status.additions");
  if (!rows.ok()) return rows.status();
  const Row& row = rows->front();
  if (std::cmp_greater(Integer(row[1]).value_or(0), kLatest)) {
    return Unusable(absl::StrCat(
        "version ", *row[1], " of the database's schema does more than add to ",
        "version ", kLatest, ", this program's: run a newer erun-statusd"));
  }
  return static_cast<size_t>(Integer(row[0]).value_or(0));
}

}  // namespace

absl::StatusOr<std::string> Migrate(const std::string& url) {
  // On any failure, closing the connection rolls back.
  const auto connection = Connection::Open(url);
  if (!connection.ok()) return connection.status();
  if (const auto begun = (*connection)->RunScript(kBegin); !begun.ok()) {
    return begun.status();
  }
  const absl::StatusOr<size_t> from = Version(**connection);
  if (!from.ok()) return from.status();
  if (*from >= kLatest) {
    return absl::StrCat("the schema is already at version ", *from);
  }
  std::string script;
  for (size_t done = *from; done < kLatest; ++done) {
    absl::StrAppend(&script, kMigrations[done], "INSERT INTO erun_status.",
                    done == 0 ? "migrations" : "additions", " VALUES (",
                    done + 1, ");");
  }
  const auto applied = (*connection)->RunScript(script + "COMMIT");
  if (absl::IsUnavailable(applied.status())) {
    return Error(ErrorCode::kUnavailable,
                 absl::StrCat(applied.status().message(),
                              "; it is safe to migrate again"));
  }
  if (!applied.ok()) return applied.status();
  return absl::StrCat("migrated the schema from version ", *from, " to ",
                      kLatest);
}

absl::Status CheckSchema(Connection& connection) {
  enum Column : uint8_t { kReadOnly, kUser, kMayEnter, kHasAdditions };
  const absl::StatusOr<Rows> found = connection.RunScript(R"sql(
    SELECT current_setting('transaction_read_only')::boolean,
      quote_ident(current_user),
      (SELECT has_schema_privilege(oid, 'USAGE')
         AND pg_has_role('erun_status_tenant', 'MEMBER')
       FROM pg_namespace WHERE nspname = 'erun_status'),
      EXISTS (SELECT FROM pg_tables
              WHERE schemaname = 'erun_status' AND tablename = 'additions'))sql");
  if (!found.ok()) return found.status();
  const Row& row = found->front();
  if (IsTrue(row[kReadOnly])) {
    return Error(ErrorCode::kUnavailable,
                 "the database is read-only, as a hot standby is: connect to "
                 "the primary");
  }
  if (row[kMayEnter] == "f") {
    return Unusable(absl::StrCat(
        "the database user lacks the role that requests run as: GRANT "
        "erun_status_tenant TO ",
        *row[kUser]));
  }
  absl::StatusOr<size_t> version = row[kMayEnter] ? 1 : 0;
  if (IsTrue(row[kHasAdditions])) version = Version(connection);
  if (!version.ok()) return version.status();
  if (*version < kLatest) {
    return Unusable(absl::StrCat("the database's schema is version ", *version,
                                 ", and this program needs ", kLatest,
                                 ": run `erun-statusd migrate`"));
  }
  const absl::StatusOr<Rows> isolated =
      connection.RunScript("SELECT erun_status.is_isolated()");
  if (!isolated.ok()) return isolated.status();
  if (IsTrue(isolated->front()[0])) return absl::OkStatus();
  return Unusable(
      "row-level security does not bind the role erun_status_tenant: it must "
      "be NOSUPERUSER NOBYPASSRLS, and the tables must have it enabled");
}

}  // namespace erun::status::postgres
