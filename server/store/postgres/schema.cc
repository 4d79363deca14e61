#include "server/store/postgres/schema.h"

#include <cstddef>
#include <iterator>
#include <memory>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "server/base/errors.h"
#include "server/store/postgres/migrations.h"

namespace erun::status::postgres {
namespace {

constexpr size_t kLatest = std::size(kMigrations);

// The lock is held until the transaction ends. Its number is "erunstat".
constexpr std::string_view kBegin = R"sql(
BEGIN ISOLATION LEVEL READ COMMITTED;
SET LOCAL statement_timeout = 0;
SELECT pg_advisory_xact_lock(7310034262419595636);
CREATE SCHEMA IF NOT EXISTS erun_status;
CREATE TABLE IF NOT EXISTS erun_status.migrations (
  version integer PRIMARY KEY,
  applied_at timestamptz NOT NULL DEFAULT now()
))sql";

absl::Status Unusable(std::string_view why) {
  return Error(ErrorCode::kInvalidConfig, why);
}

// Returns how many migrations were applied, unless that is more than we know.
absl::StatusOr<size_t> Version(Connection& connection) {
  const absl::StatusOr<Rows> rows =
      connection.RunScript("SELECT version FROM erun_status.migrations");
  if (!rows.ok()) return rows.status();
  if (rows->size() <= kLatest) return rows->size();
  return Unusable(absl::StrCat("the database's schema is version ",
                               rows->size(),
                               ", and this program knows only up to ", kLatest,
                               ": run a newer erun-statusd"));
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
  if (*from == kLatest) {
    return absl::StrCat("the schema is already at version ", kLatest);
  }
  std::string script;
  for (size_t done = *from; done < kLatest; ++done) {
    absl::StrAppend(&script, kMigrations[done],
                    "INSERT INTO erun_status.migrations VALUES (", done + 1,
                    ");");
  }
  const auto applied = (*connection)->RunScript(script + "COMMIT");
  if (!applied.ok()) return applied.status();
  return absl::StrCat("migrated the schema from version ", *from, " to ",
                      kLatest);
}

absl::Status CheckSchema(Connection& connection) {
  const absl::StatusOr<Rows> access = connection.RunScript(
      "SELECT has_schema_privilege(oid, 'USAGE') AND "
      "pg_has_role('erun_status_tenant', 'MEMBER'), quote_ident(current_user) "
      "FROM pg_namespace WHERE nspname = 'erun_status'");
  if (!access.ok()) return access.status();
  if (!access->empty() && access->front()[0] != "t") {
    return Unusable(absl::StrCat(
        "the database user lacks the role that requests run as: GRANT "
        "erun_status_tenant TO ",
        *access->front()[1]));
  }
  const absl::StatusOr<size_t> version =
      access->empty() ? 0 : Version(connection);
  if (!version.ok()) return version.status();
  if (*version < kLatest) {
    return Unusable(absl::StrCat("the database's schema is version ", *version,
                                 ", and this program needs ", kLatest,
                                 ": run `erun-statusd migrate`"));
  }
  const absl::StatusOr<Rows> isolated =
      connection.RunScript("SELECT erun_status.is_isolated()");
  if (!isolated.ok()) return isolated.status();
  if (isolated->front()[0] == "t") return absl::OkStatus();
  return Unusable(
      "row-level security does not bind the role erun_status_tenant: it must "
      "be NOSUPERUSER NOBYPASSRLS, and the tables must have it enabled");
}

}  // namespace erun::status::postgres
