#include "server/store/postgres/postgres_store.h"

#include <string_view>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "absl/time/time.h"
#include "erun/status/v1/environment.json.h"
#include "erun/status/v1/session.json.h"
#include "server/resolve/session.h"
#include "server/store/postgres/values.h"

namespace erun::status::postgres {
namespace {

// Selects the columns of a function that returns `session_row`s.
std::string SelectFrom(std::string_view call) {
  return absl::StrCat(
      "SELECT environment, type, session_id, tool, event, "
      "exit_code, exit_reason, "
      "(date_part('epoch', occurred_at) * 1e6)::bigint FROM erun_status.",
      call);
}

enum Column {
  kEnvironment,
  kType,
  kSessionId,
  kTool,
  kEvent,
  kExitCode,
  kExitReason,
  kMicroseconds,
};

v1::AISessionEvent EventOf(const Row& row) {
  return Spelled(row[kEvent], v1::AISessionEvent_MAX);
}

v1::AISessionStatus StatusOf(const Row& row) {
  v1::AISessionReport last;
  last.set_session_id(*row[kSessionId]);
  last.set_tool(*row[kTool]);
  last.set_event(EventOf(row));
  if (const auto code = Integer(row[kExitCode])) last.set_exit_code(*code);
  last.set_exit_reason(*row[kExitReason]);
  return ResolveSession(last,
                        absl::FromUnixMicros(*Integer(row[kMicroseconds])));
}

// Groups rows that are in order of environment.
std::vector<TypedSessions> Group(const std::string& tenant, const Rows& rows) {
  std::vector<TypedSessions> environments;
  std::shared_ptr<Sessions> sessions;
  SessionSet::Edits found;
  const auto finish = [&] {
    if (sessions) sessions->all = SessionSet().With(std::exchange(found, {}));
  };
  for (const Row& row : rows) {
    const std::string& name = *row[kEnvironment];
    if (!sessions || sessions->target.environment != name) {
      finish();
      sessions = std::make_shared<Sessions>(Target{tenant, name});
      environments.push_back(
          {Spelled(row[kType], v1::EnvironmentType_MAX), sessions});
    }
    if (!row[kSessionId]) continue;
    auto session = std::make_shared<v1::SessionOverview>();
    session->set_tenant(tenant);
    session->set_environment(name);
    *session->mutable_status() = StatusOf(row);
    session->set_wait_reason(WaitReasonOf(EventOf(row)));
    found[*row[kSessionId]] = std::move(session);
  }
  finish();
  return environments;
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

void PostgresStore::Read(const Target& target,
                         std::optional<std::string> session_id,
                         Callback<std::shared_ptr<const Sessions>> done) {
  static const std::string kSql = SelectFrom("read_sessions($1, $2, $3)");
  database_.Run(
      {kSql, {target.tenant, target.environment, std::move(session_id)}},
      [tenant = target.tenant,
       done = std::move(done)](const absl::StatusOr<Rows>& rows) mutable {
        if (!rows.ok()) return done(rows.status());
        if (rows->empty()) return done(NoSuchEnvironment());
        done(Group(tenant, *rows).front().sessions);
      });
}

void PostgresStore::Report(const Target& target, v1::AISessionReport report,
                           Callback<v1::AISessionStatus> done) {
  static const std::string kSql =
      SelectFrom("report($1, $2, $3, $4, $5, $6, $7)");
  std::optional<std::string> exit_code;
  if (report.has_exit_code()) exit_code = absl::StrCat(report.exit_code());
  database_.Run(
      {kSql,
       {target.tenant, target.environment, report.session_id(), report.tool(),
        std::string(v1::Spelling(report.event())), std::move(exit_code),
        report.exit_reason()}},
      [done = std::move(done)](const absl::StatusOr<Rows>& rows) mutable {
        // NOT_FOUND says that the environment was deleted under the report.
        if (rows.ok() ? rows->empty() : absl::IsNotFound(rows.status())) {
          return done(NoSuchEnvironment());
        }
        if (absl::IsResourceExhausted(rows.status())) {
          return done(
              Error(ErrorCode::kLimitExceeded,
                    absl::StripPrefix(rows.status().message(), "ERROR: ")));
        }
        if (!rows.ok()) return done(rows.status());
        done(StatusOf(rows->front()));
      });
}

void PostgresStore::ListAll(const std::string& tenant,
                            const std::optional<std::set<std::string>>& names,
                            Callback<std::vector<TypedSessions>> done) {
  static const std::string kSql =
      SelectFrom("survey($1, string_to_array($2, ' '))");
  std::optional<std::string> words;
  if (names) words = absl::StrJoin(*names, " ");
  database_.Run({kSql, {tenant, std::move(words)}},
                [tenant, done = std::move(done)](
                    const absl::StatusOr<Rows>& rows) mutable {
                  if (!rows.ok()) return done(rows.status());
                  done(Group(tenant, *rows));
                });
}

}  // namespace erun::status::postgres
