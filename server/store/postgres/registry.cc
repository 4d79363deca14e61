#include "server/store/postgres/registry.h"

#include <string_view>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/time/time.h"
#include "erun/status/v1/environment.json.h"
#include "server/base/errors.h"
#include "server/base/proto_time.h"
#include "server/base/text.h"
#include "server/store/postgres/values.h"
#include "server/store/spelled.h"

namespace erun::status::postgres {
namespace {

// Selects the columns of a function that returns `environments`.
std::string SelectFrom(std::string_view call) {
  return absl::StrCat(
      "SELECT environment_id, tenant, name, type, kubernetes_context, "
      "context_id, runtime_version, "
      "erun_status.micros(created_at) FROM erun_status.",
      call, " WHERE name IS NOT NULL");
}

enum Column {
  kId,
  kTenant,
  kName,
  kType,
  kKubernetesContext,
  kContextId,
  kRuntimeVersion,
  kCreatedAt,
};

v1::RegisteredEnvironment EnvironmentOf(const Row& row) {
  v1::RegisteredEnvironment environment;
  environment.set_environment_id(*row[kId]);
  environment.set_tenant_id(*row[kTenant]);
  environment.set_name(*row[kName]);
  environment.set_type(
      Spelled(row[kType].value_or(""), v1::EnvironmentType_MAX));
  environment.set_kubernetes_context(*row[kKubernetesContext]);
  environment.set_context_id(*row[kContextId]);
  environment.set_runtime_version(*row[kRuntimeVersion]);
  // Nothing here deploys an environment or edits its entry.
  environment.set_status("registered");
  const absl::Time created = TimeOf(row[kCreatedAt]);
  SetTime(created, environment.mutable_created_at());
  SetTime(created, environment.mutable_updated_at());
  return environment;
}

}  // namespace

void Registry::Create(const std::string& tenant,
                      const v1::CreateEnvironmentRequest& request,
                      Callback<v1::RegisteredEnvironment> done) {
  static const std::string kSql =
      SelectFrom("create_environment($1, $2, $3, $4, $5, $6)");
  One(tenant,
      {kSql,
       {tenant, request.name(), std::string(v1::Spelling(request.type())),
        request.kubernetes_context(), request.context_id(),
        request.runtime_version()}},
      Error(ErrorCode::kConflict,
            "this tenant already has an environment named " +
                Quote(request.name())),
      std::move(done));
}

void Registry::List(const std::string& tenant,
                    Callback<std::vector<v1::RegisteredEnvironment>> done) {
  static const std::string kSql = SelectFrom("list_environments($1)");
  database_.Run(
      tenant, {kSql, {tenant}},
      [done = std::move(done)](const absl::StatusOr<Rows>& rows) mutable {
        if (!rows.ok()) return done(rows.status());
        std::vector<v1::RegisteredEnvironment> environments;
        environments.reserve(rows->size());
        for (const Row& row : *rows) environments.push_back(EnvironmentOf(row));
        done(std::move(environments));
      });
}

void Registry::Get(const Target& target,
                   Callback<v1::RegisteredEnvironment> done) {
  static const std::string kSql = SelectFrom("find_environment($1, $2)");
  One(target.tenant, {kSql, {target.tenant, target.environment}},
      NoSuchEnvironment(), std::move(done));
}

void Registry::Delete(const Target& target,
                      Callback<v1::RegisteredEnvironment> done) {
  static const std::string kSql = SelectFrom("delete_environment($1, $2)");
  One(target.tenant, {kSql, {target.tenant, target.environment}},
      NoSuchEnvironment(), std::move(done));
}

void Registry::ListTenants(Callback<std::vector<Visibility>> done) {
  database_.Run(
      " census", {"SELECT * FROM erun_status.list_tenants()"},
      [done = std::move(done)](const absl::StatusOr<Rows>& rows) mutable {
        if (!rows.ok()) return done(rows.status());
        std::vector<Visibility> tenants;
        for (const Row& row : *rows) tenants.push_back({*row[0]});
        done(std::move(tenants));
      });
}

void Registry::One(const std::string& tenant, Query query, absl::Status if_none,
                   Callback<v1::RegisteredEnvironment> done) {
  database_.Run(tenant, std::move(query),
                [if_none = std::move(if_none), done = std::move(done)](
                    const absl::StatusOr<Rows>& rows) mutable {
                  if (!rows.ok()) return done(rows.status());
                  if (rows->empty()) return done(if_none);
                  done(EnvironmentOf(rows->front()));
                });
}

}  // namespace erun::status::postgres
