#include "server/store/postgres/postgres_store.h"

#include <cstdint>
#include <string_view>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/time/time.h"
#include "erun/status/v1/environment.json.h"
#include "erun/status/v1/session.json.h"
#include "server/base/proto_time.h"
#include "server/resolve/session.h"
#include "server/store/postgres/values.h"
#include "server/store/spelled.h"

namespace erun::status::postgres {
namespace {

// Every row of sessions begins with these. A report's ends at kEnvironment, and
// only one of changes goes on past kOwner.
enum Column : uint8_t {
  kSessionId,
  kTool,
  kEvent,
  kExitCode,
  kExitReason,
  kOccurredAt,
  kEnvironment,
  kSince,
  kPublished,
  kStale,
  kOwner,
  kKind,
  kType,
  kHeardAt,
  kSilentSince,
  kAge,
  kOverview,
};

constexpr std::string_view kSelectSession =
    "SELECT (session).session_id, (session).tool, (session).event, "
    "(session).exit_code, (session).exit_reason, (session).occurred_at, "
    "environment, (session).since, encode((session).overview, 'hex'), "
    "(session).stale, owner";

v1::EndReason EndReasonOf(const v1::AISessionStatus& status) {
  switch (status.state()) {
    case v1::AI_SESSION_STATE_OOM_KILLED:
      return v1::END_REASON_OOM;
    case v1::AI_SESSION_STATE_EXITED:
      return status.exit_code() == 0 ? v1::END_REASON_QUIT
                                     : v1::END_REASON_CRASHED;
    default:
      return v1::END_REASON_UNSPECIFIED;
  }
}

// Only a session that is read alone keeps all its text.
SessionSet::Item SessionOf(const Row& row, const Target& target,
                           const std::string& owner, bool alone = false) {
  auto session = std::make_shared<v1::SessionOverview>();
  if (!row[kPublished]) {
    *session = ReportedSession(row);
    if (row[kSince]) SetTime(TimeOf(row[kSince]), session->mutable_since());
  } else if (!ParseHex(row[kPublished], *session)) {
    return nullptr;
  }
  if (IsTrue(row[kStale])) session->set_stale(true);
  if (!alone) CutLongText(*session);
  Place(target, owner, *session);
  return session;
}

v1::EnvironmentOverview EnvironmentOf(const Row& row, const Target& target) {
  v1::EnvironmentOverview overview;
  if (!ParseHex(row[kOverview], overview)) {
    overview.set_type(
        Spelled(row[kType].value_or(""), v1::EnvironmentType_MAX));
    overview.set_state(v1::LIFECYCLE_STATE_UNKNOWN);
  }
  overview.set_tenant(target.tenant);
  overview.set_name(target.environment);
  overview.set_owner(*row[kOwner]);
  if (row[kHeardAt]) {
    SetTime(TimeOf(row[kHeardAt]), overview.mutable_last_heard_at());
  }
  if (row[kSilentSince]) {
    SetTime(TimeOf(row[kSilentSince]), overview.mutable_silent_since());
    overview.set_state(v1::LIFECYCLE_STATE_UNKNOWN);
    overview.clear_deferred_by();
    overview.clear_stop_pending_since();
    overview.clear_stop_at();
  }
  if (overview.has_deploy()) {
    overview.mutable_deploy()->set_age_seconds(
        absl::ToInt64Seconds(absl::Seconds(overview.deploy().age_seconds()) +
                             DurationOf(row[kAge])));
  }
  return overview;
}

TenantChanges ChangesOf(const std::string& tenant, const Rows& rows) {
  TenantChanges changes = {.reset = rows.front()[kKind] == "reset",
                           .mark = *rows.front()[kEnvironment]};
  for (const Row& row : std::span(rows).subspan(1)) {
    const std::string& kind = *row[kKind];
    const Target target = {tenant, *row[kEnvironment]};
    if (kind == "gone") {
      changes.gone.push_back(target.environment);
    } else if (kind == "session" || kind == "removed") {
      changes.sessions[target.environment][*row[kSessionId]] =
          kind == "session" ? SessionOf(row, target, *row[kOwner]) : nullptr;
    } else {
      changes.environments.push_back(
          {EnvironmentOf(row, target), kind == "renewed"});
    }
  }
  return changes;
}

}  // namespace

v1::SessionOverview ReportedSession(std::span<const Cell> cells) {
  v1::AISessionReport last;
  last.set_session_id(*cells[kSessionId]);
  last.set_tool(*cells[kTool]);
  last.set_event(Spelled(cells[kEvent].value_or(""), v1::AISessionEvent_MAX));
  if (const auto code = Integer(cells[kExitCode])) last.set_exit_code(*code);
  last.set_exit_reason(*cells[kExitReason]);

  v1::SessionOverview session;
  *session.mutable_status() = ResolveSession(last, TimeOf(cells[kOccurredAt]));
  session.set_wait_reason(WaitReasonOf(last.event()));
  session.set_end_reason(EndReasonOf(session.status()));
  return session;
}

void Place(const Target& target, const std::string& owner,
           v1::SessionOverview& session) {
  session.set_tenant(target.tenant);
  session.set_environment(target.environment);
  session.set_owner(owner);
}

void PostgresStore::CheckRegistered(const Target& target, Done done) {
  // No session has an empty id, so only the environment's own row is read.
  Read(target, "", [done = std::move(done)](const auto& found) mutable {
    done(found.status());
  });
}

void PostgresStore::List(const Target& target,
                         Callback<std::shared_ptr<const Sessions>> done) {
  Read(target, std::nullopt, std::move(done));
}

void PostgresStore::Get(const Target& target, const std::string& session_id,
                        Callback<std::shared_ptr<const Sessions>> done) {
  Read(target, session_id, std::move(done));
}

void PostgresStore::Read(const Target& target, const Cell& session_id,
                         Callback<std::shared_ptr<const Sessions>> done) {
  static const std::string kSql = absl::StrCat(
      kSelectSession, " FROM erun_status.list_sessions($1, $2, $3)");
  database_.Run(
      target.tenant, {kSql, {target.tenant, target.environment, session_id}},
      [tenant = target.tenant, alone = session_id.has_value(),
       done = std::move(done)](const absl::StatusOr<Rows>& rows) mutable {
        if (!rows.ok()) return done(rows.status());
        if (rows->empty()) return done(NoSuchEnvironment());
        const Row& first = rows->front();
        const Target found = {tenant, *first[kEnvironment]};
        SessionSet::Edits sessions;
        for (const Row& row : std::span(*rows).subspan(1)) {
          sessions[*row[kSessionId]] =
              SessionOf(row, found, *first[kOwner], alone);
        }
        done(std::make_shared<Sessions>(found, SessionSet().With(sessions)));
      });
}

void PostgresStore::Report(const Target& target, v1::AISessionReport report,
                           Callback<v1::AISessionStatus> done) {
  Cell exit_code;
  if (report.has_exit_code()) exit_code = absl::StrCat(report.exit_code());
  database_.Run(
      target.tenant,
      {"SELECT session_id, tool, event, exit_code, exit_reason, "
       "erun_status.micros(occurred_at), environment "
       "FROM erun_status.report_quietly($1, $2, $3, $4, $5, $6, $7)",
       {target.tenant, target.environment, report.session_id(), report.tool(),
        std::string(v1::Spelling(report.event())), std::move(exit_code),
        report.exit_reason()}},
      [this, tenant = target.tenant,
       done = std::move(done)](const absl::StatusOr<Rows>& rows) mutable {
        // NOT_FOUND says that the environment was deleted under the report.
        if (rows.ok() ? rows->empty() : absl::IsNotFound(rows.status())) {
          return done(NoSuchEnvironment());
        }
        if (!rows.ok()) return done(rows.status());
        announcer_.Announce({std::move(tenant), *rows->front()[kEnvironment]});
        done(ReportedSession(rows->front()).status());
      });
}

void PostgresStore::Remove(const Target& target, const std::string& session_id,
                           Callback<bool> done) {
  database_.Run(
      target.tenant,
      {"SELECT erun_status.delete_session($1, $2, $3)",
       {target.tenant, target.environment, session_id}},
      [done = std::move(done)](const absl::StatusOr<Rows>& rows) mutable {
        if (!rows.ok()) return done(rows.status());
        const Cell& existed = rows->front()[0];
        if (!existed) return done(NoSuchEnvironment());
        done(IsTrue(existed));
      });
}

void PostgresStore::ReadChanges(const std::string& tenant,
                                const std::string& mark, bool every_environment,
                                Callback<TenantChanges> done) {
  static const std::string kSql = absl::StrCat(
      kSelectSession,
      ", kind, type, heard_at, silent_since, age, encode(overview, 'hex') "
      "FROM erun_status.read_changes($1, $2, $3)");
  database_.Run(
      tenant, {kSql, {tenant, NullIfEmpty(mark), Boolean(every_environment)}},
      [tenant,
       done = std::move(done)](const absl::StatusOr<Rows>& rows) mutable {
        if (!rows.ok()) return done(rows.status());
        done(ChangesOf(tenant, *rows));
      });
}

}  // namespace erun::status::postgres
