// Implements a hosted server's session store by calling the SQL functions in
// functions/ and converting their rows.
//
// A hosted server keeps in PostgreSQL what edges, the servers that run beside
// the environments, publish to it. In the SQL, `api.` stands for the schema
// that holds this program's functions. Spelled(text, Enum_MAX) returns the enum
// value whose JSON name is `text`. A Target names one environment by its tenant
// and name.
#include "server/store/postgres/postgres_store.h"

#include <functional>
#include <span>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/time/time.h"
#include "erun/status/v1/environment.json.h"
#include "erun/status/v1/session.json.h"
#include "server/base/converting.h"
#include "server/base/proto_time.h"
#include "server/resolve/attention.h"
#include "server/resolve/session.h"
#include "server/resolve/time_fields.h"
#include "server/store/postgres/session_row.h"
#include "server/store/postgres/values.h"
#include "server/store/spelled.h"

namespace erun::status::postgres {
namespace {

// Converts a row to a session. Long text is truncated, unless `alone` says that
// only this session was requested.
SessionSet::Item SessionOf(const Row& row, const Target& target,
                           bool alone = false) {
  auto session = std::make_shared<v1::SessionOverview>();
  ReadSession(row, target, *session);
  if (!alone) CutLongText(*session);
  return session;
}

// Converts a row to an environment's overview, with its countdowns brought up
// to now. The state is unknown if no edge has published it, or its edge is
// silent (has stopped publishing).
v1::EnvironmentOverview EnvironmentOf(const Row& row, const Target& target) {
  v1::EnvironmentOverview overview;
  if (!Parse(row["environment_overview"], overview)) {
    overview.set_type(Spelled(*row["type"], v1::EnvironmentType_MAX));
    overview.set_state(v1::LIFECYCLE_STATE_UNKNOWN);
  }
  overview.set_tenant(target.tenant);
  overview.set_name(target.environment);
  overview.set_owner(*row["environment_owner"]);
  overview.set_owner_name(*row["environment_owner_name"]);
  if (const Cell& heard_at = row["heard_at"]) {
    *overview.mutable_last_heard_at() = TimestampOf(heard_at);
  }
  if (const Cell& silent_since = row["silent_since"]) {
    *overview.mutable_silent_since() = TimestampOf(silent_since);
    overview.set_state(v1::LIFECYCLE_STATE_UNKNOWN);
    overview.clear_deferred_by();
    overview.clear_stop_pending_since();
    overview.clear_stop_at();
  }
  AdvanceTimeFields(DurationOf(row["age"]), overview);
  return overview;
}

// Returns whether the session can be marked as seen: it needs a person, and
// that state began no later than `since`.
bool CanBeMarked(v1::SessionOverview session, std::optional<absl::Time> since) {
  // A stale session's wait can be marked too, for when its edge comes back.
  session.clear_stale();
  SetDerivedFields(session);
  if (!NeedsPerson(session)) return false;
  if (!since || !session.has_since()) return true;
  // JSON times have whole seconds, so a `since` with no fraction covers all of
  // its second.
  const bool whole =
      *since == absl::FromUnixSeconds(absl::ToUnixSeconds(*since));
  return whole ? session.since().seconds() <= absl::ToUnixSeconds(*since)
               : ToTime(session.since()) <= *since;
}

// Converts the result of read_changes(). The first row has the next checkpoint,
// and says whether the reader must start afresh. Each later row is a deleted
// environment (`gone`), a deleted session (`removed`), a changed session, or a
// changed environment, which is `renewed` if all its sessions are replaced.
TenantChanges ChangesOf(const std::string& tenant, const Rows& rows) {
  TenantChanges changes = {.reset = rows.front()["kind"] == "reset",
                           .checkpoint = *rows.front()["checkpoint"]};
  for (const Row& row : std::span(rows).subspan(1)) {
    const std::string& kind = *row["kind"];
    const Target target = {tenant, *row["environment"]};
    if (kind == "gone") {
      changes.gone.push_back(target.environment);
    } else if (kind == "removed") {
      changes.sessions[target.environment][*row["removed_id"]] = nullptr;
    } else if (kind == "session") {
      changes.sessions[target.environment][*row["session_id"]] =
          SessionOf(row, target);
    } else {
      changes.environments.push_back(
          {EnvironmentOf(row, target), kind == "renewed"});
    }
  }
  return changes;
}

}  // namespace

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

// Reads one session, or all if `session_id` is null. The first row names the
// environment, and each later row is a session.
void PostgresStore::Read(const Target& target, const Cell& session_id,
                         Callback<std::shared_ptr<const Sessions>> done) {
  database_.Run(
      target.tenant,
      {"SELECT * FROM api.list_sessions($1, $2, $3)",
       {target.tenant, target.environment, session_id}},
      Converting(std::move(done),
                 [tenant = target.tenant,
                  alone = session_id.has_value()](const Rows& rows)
                     -> absl::StatusOr<std::shared_ptr<const Sessions>> {
                   if (rows.empty()) return NoSuchEnvironment();
                   const Target found = {tenant, *rows.front().cells.front()};
                   SessionSet::Edits sessions;
                   for (const Row& row : std::span(rows).subspan(1)) {
                     sessions[*row["session_id"]] =
                         SessionOf(row, found, alone);
                   }
                   return std::make_shared<Sessions>(
                       found, SessionSet().With(sessions));
                 }));
}

// Stores a report, tells the other replicas, and passes `done` the session's
// resulting status.
void PostgresStore::Report(const Caller& caller, const Target& target,
                           v1::AISessionReport report,
                           Callback<v1::AISessionStatus> done) {
  Cell exit_code;
  if (report.has_exit_code()) exit_code = absl::StrCat(report.exit_code());
  Query query = {
      "SELECT * FROM api.report($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)",
      {target.tenant, target.environment, report.session_id(), report.tool(),
       std::string(v1::Spelling(report.event())), std::move(exit_code),
       report.exit_reason(), StateKeyOf(report), SubjectOf(caller),
       Boolean(caller.admin)}};
  database_.Run(
      target.tenant, std::move(query),
      [this, tenant = target.tenant, report = std::move(report),
       done = std::move(done)](const absl::StatusOr<Rows>& rows) mutable {
        // NOT_FOUND means that the environment was deleted during the report.
        if (rows.ok() ? rows->empty() : absl::IsNotFound(rows.status())) {
          return done(NoSuchEnvironment());
        }
        if (!rows.ok()) return done(rows.status());
        const Row& row = rows->front();
        announcer_.Announce({std::move(tenant), *row["environment"]});
        report.set_tool(*row["stored_tool"]);
        v1::SessionOverview published;
        Parse(row["stored_overview"], published);
        done(AfterReport(published, report, TimeOf(row["stored_at"])).status());
      });
}

// Only C++ code can tell whether a session needs a person, so this reads the
// session first. The mark holds the start time of the state that was read, and
// so cannot apply to a state that began meanwhile.
void PostgresStore::MarkSeen(const Caller& caller, const Target& target,
                             const std::string& session_id,
                             std::optional<absl::Time> since,
                             Callback<SessionSet::Item> done) {
  Get(target, session_id,
      [this, caller, session_id, since, done = std::move(done)](
          const absl::StatusOr<std::shared_ptr<const Sessions>>&
              found) mutable {
        if (!found.ok()) return done(found.status());
        const SessionSet::Item before = (*found)->all.Find(session_id);
        if (before == nullptr) return done(SessionSet::Item());
        const auto after = std::make_shared<v1::SessionOverview>(*before);
        Cell mark;
        if (CanBeMarked(*before, since)) {
          mark = Micros(StartOfState(*before));
          after->set_seen(true);
          SetDerivedFields(*after);
        }
        const auto& [tenant, environment] = (*found)->target;
        database_.Run(
            tenant,
            {"SELECT api.mark_seen($1, $2, $3, $4, $5, $6, $7, $8, $9)",
             {tenant, environment, session_id, std::move(mark),
              Boolean(after->attention() != before->attention()),
              SubjectOf(caller), NameOf(caller), Boolean(caller.admin),
              Boolean(caller.Has("erun:operate"))}},
            Converting(
                std::move(done),
                [after](const Rows&) -> SessionSet::Item { return after; }));
      });
}

void PostgresStore::Remove(const Caller& caller, const Target& target,
                           const std::string& session_id, Callback<bool> done) {
  database_.Run(
      target.tenant,
      {"SELECT api.delete_session($1, $2, $3, $4, $5)",
       {target.tenant, target.environment, session_id, SubjectOf(caller),
        Boolean(caller.admin)}},
      Converting(std::move(done), [](const Rows& rows) -> absl::StatusOr<bool> {
        const Cell& existed = rows.front()[0];
        if (!existed) return NoSuchEnvironment();
        return IsTrue(existed);
      }));
}

void PostgresStore::ReadChanges(const std::string& tenant,
                                const std::string& checkpoint,
                                bool every_environment,
                                Callback<TenantChanges> done) {
  database_.Run(
      tenant,
      {"SELECT kind, checkpoint, environment, (session).*, removed_id, type, "
       "environment_owner, environment_owner_name, heard_at, silent_since, "
       "age, environment_overview "
       "FROM api.read_changes($1, $2, $3)",
       {tenant, NullIfEmpty(checkpoint), Boolean(every_environment)}},
      Converting(std::move(done), std::bind_front(ChangesOf, tenant)));
}

}  // namespace erun::status::postgres
