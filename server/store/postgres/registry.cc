// Implements a hosted server's registry of environments by calling SQL
// functions and converting their rows.
//
// In the SQL, `api.` stands for the schema that holds this program's functions.
// Spelled(text, Enum_MAX) returns the enum value whose JSON name is `text`.
#include "server/store/postgres/registry.h"

#include <string_view>
#include <utility>

#include "absl/strings/str_cat.h"
#include "erun/status/v1/environment.json.h"
#include "server/base/converting.h"
#include "server/base/errors.h"
#include "server/base/text.h"
#include "server/store/postgres/values.h"
#include "server/store/spelled.h"

namespace erun::status::postgres {
namespace {

// Returns a SELECT over `call`, an SQL function that returns rows of the table
// `environments`. A function that returns a single row gives one of all NULLs
// when it finds nothing, and the WHERE clause drops that row.
std::string SelectFrom(std::string_view call) {
  return absl::StrCat(
      "SELECT environment_id, tenant, name, type, kubernetes_context, "
      "context_id, runtime_version, api.micros(created_at) AS created_at "
      "FROM api.",
      call, " WHERE name IS NOT NULL");
}

v1::RegisteredEnvironment EnvironmentOf(const Row& row) {
  v1::RegisteredEnvironment environment;
  environment.set_environment_id(*row["environment_id"]);
  environment.set_tenant_id(*row["tenant"]);
  environment.set_name(*row["name"]);
  environment.set_type(Spelled(*row["type"], v1::EnvironmentType_MAX));
  environment.set_kubernetes_context(*row["kubernetes_context"]);
  environment.set_context_id(*row["context_id"]);
  environment.set_runtime_version(*row["runtime_version"]);
  // This server never deploys an environment or edits its entry.
  environment.set_status("registered");
  *environment.mutable_created_at() = TimestampOf(row["created_at"]);
  *environment.mutable_updated_at() = environment.created_at();
  return environment;
}

// Returns a callback that completes `done` with a query's only row, or with the
// error `if_none`.
Callback<Rows> OneEnvironment(Callback<v1::RegisteredEnvironment> done,
                              absl::Status if_none = NoSuchEnvironment()) {
  return Converting(std::move(done),
                    [if_none = std::move(if_none)](const Rows& rows)
                        -> absl::StatusOr<v1::RegisteredEnvironment> {
                      if (rows.empty()) return if_none;
                      return EnvironmentOf(rows.front());
                    });
}

}  // namespace

void Registry::Create(const std::string& tenant,
                      const v1::CreateEnvironmentRequest& request,
                      Callback<v1::RegisteredEnvironment> done) {
  static const std::string kSql =
      SelectFrom("create_environment($1, $2, $3, $4, $5, $6)");
  database_.Run(
      tenant,
      {kSql,
       {tenant, request.name(), std::string(v1::Spelling(request.type())),
        request.kubernetes_context(), request.context_id(),
        request.runtime_version()}},
      OneEnvironment(std::move(done),
                     Error(ErrorCode::kConflict,
                           "this tenant already has an environment named " +
                               Quote(request.name()))));
}

void Registry::List(const std::string& tenant,
                    Callback<std::vector<v1::RegisteredEnvironment>> done) {
  static const std::string kSql = SelectFrom("list_environments($1)");
  database_.Run(tenant, {kSql, {tenant}},
                Converting(std::move(done), [](const Rows& rows) {
                  std::vector<v1::RegisteredEnvironment> environments;
                  environments.reserve(rows.size());
                  for (const Row& row : rows)
                    environments.push_back(EnvironmentOf(row));
                  return environments;
                }));
}

void Registry::Get(const Target& target,
                   Callback<v1::RegisteredEnvironment> done) {
  static const std::string kSql = SelectFrom("find_environment($1, $2)");
  database_.Run(target.tenant, {kSql, {target.tenant, target.environment}},
                OneEnvironment(std::move(done)));
}

void Registry::Delete(const Target& target,
                      Callback<v1::RegisteredEnvironment> done) {
  static const std::string kSql = SelectFrom("delete_environment($1, $2)");
  database_.Run(target.tenant, {kSql, {target.tenant, target.environment}},
                OneEnvironment(std::move(done)));
}

void Registry::ListTenants(Callback<std::vector<Visibility>> done) {
  // The first argument names a queue. Its leading space keeps it apart from the
  // tenants' queues.
  database_.Run(" census", {"SELECT * FROM api.list_tenants()"},
                Converting(std::move(done), [](const Rows& rows) {
                  std::vector<Visibility> tenants;
                  tenants.reserve(rows.size());
                  for (const Row& row : rows) tenants.push_back({*row[0]});
                  return tenants;
                }));
}

}  // namespace erun::status::postgres
