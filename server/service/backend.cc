// Implements the logic that both backends share: narrowing what a caller may
// see by a request's `tenant`, `owner` and `environment` filters.
//
// A Visibility selects the tenants, environments and owners that a caller may
// see. An edge is a server that runs beside the environments and reads their
// local files. A hosted server keeps in PostgreSQL what edges publish to it.
#include "server/service/backend.h"

#include "server/base/errors.h"
#include "server/base/text.h"

namespace erun::status {

// An empty filter selects everything. The owner `me` means the caller, by its
// token's subject or display name. A tenant that the caller may not see is
// NOT_FOUND.
absl::StatusOr<Visibility> Backend::Narrow(const Caller& caller,
                                           std::string_view tenant,
                                           std::string_view owner) const {
  Visibility visibility = VisibleTo(caller);
  // Only a hosted server records owners, so an edge ignores the owner filter.
  if (is_hosted()) visibility.owner = Trim(owner);
  if (visibility.owner == "me") {
    if (!caller.NamesPerson()) {
      return Error(ErrorCode::kInvalidArgument,
                   "the owner cannot be `me`: the token has no subject of its "
                   "own, so mint one with --subject");
    }
    visibility.owner = Printable(caller.subject);
    visibility.owner_alias = Printable(caller.display_name);
  }
  tenant = Trim(tenant);
  if (tenant.empty()) return visibility;
  if (!visibility.ShowsTenant(tenant)) {
    return Error(ErrorCode::kNotFound,
                 "no such tenant exists: " + Quote(tenant));
  }
  visibility.tenant = tenant;
  return visibility;
}

absl::StatusOr<Visibility> Backend::NarrowToVisibleEnvironment(
    const Caller& caller, std::string_view tenant, std::string_view owner,
    std::string_view environment) const {
  absl::StatusOr<Visibility> visibility = Narrow(caller, tenant, owner);
  if (!visibility.ok() || Trim(environment).empty()) return visibility;
  NarrowToEnvironment(environment, *visibility);
  if (!visibility->nothing) return visibility;
  return Error(ErrorCode::kNotFound,
               "no such environment exists: " + Quote(environment));
}

void NarrowToEnvironment(std::string_view name, Visibility& visibility) {
  const std::string_view environment = Trim(name);
  if (environment.empty()) return;
  visibility.nothing |=
      !visibility.environment.empty() && visibility.environment != environment;
  visibility.environment = environment;
}

}  // namespace erun::status
