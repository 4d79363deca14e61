#include "server/auth/trust.h"

#include <algorithm>
#include <cstddef>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "server/auth/fetch.h"
#include "server/base/errors.h"
#include "server/base/text.h"
#include "server/base/variable.h"

namespace erun::status {
namespace {

using Issuers = std::map<std::string, std::string>;

constexpr size_t kMaxTenantBytes = 200;
// A provider whose clock runs ahead would make each new token fail at first.
constexpr absl::Duration kNotBeforeLeeway = absl::Seconds(5);

template <typename... Parts>
absl::Status BadSetting(const Parts&... parts) {
  return Error(ErrorCode::kInvalidArgument, absl::StrCat(parts...));
}

absl::Status Refusal(std::string_view reason) {
  return Error(ErrorCode::kUnauthenticated, reason);
}

bool IsTenantName(std::string_view name) {
  return !name.empty() && name.size() <= kMaxTenantBytes &&
         Trim(name) == name && Printable(name) == name;
}

// A flag outranks erun's object, which outranks its single issuer.
absl::StatusOr<Issuers> NamedIssuers(const AuthOptions& options) {
  Issuers issuers;
  for (const std::string_view flag : options.trusted_issuers) {
    // An `=` before the last slash is part of the issuer.
    const size_t equals = flag.find('=', flag.rfind('/') + 1);
    const std::string_view tenant =
        equals == flag.npos ? "" : Trim(flag.substr(equals + 1));
    if (equals != flag.npos && tenant.empty()) {
      return BadSetting("--trusted-issuer ", Quote(flag), " names no tenant");
    }
    const auto entry = issuers.emplace(Trim(flag.substr(0, equals)), tenant);
    if (entry.first->second != tenant) {
      return BadSetting("--trusted-issuer gives ", Quote(entry.first->first),
                        " two tenants; tenants that share an issuer need "
                        "--tenant-claim");
    }
  }
  if (const std::string json(Trim(Variable("ERUN_MCP_TRUSTED_ISSUERS")));
      !json.empty()) {
    const absl::StatusOr<StringMembers> object = ParseStringMembers(json);
    if (!object.ok()) {
      return BadSetting(
          "ERUN_MCP_TRUSTED_ISSUERS is not a JSON object of issuer to tenant");
    }
    for (const auto& [issuer, tenant] : *object) {
      if (Trim(tenant).empty()) {
        return BadSetting("ERUN_MCP_TRUSTED_ISSUERS names no tenant for ",
                          Quote(issuer));
      }
      issuers.emplace(Trim(issuer), Trim(tenant));
    }
  }
  if (const std::string one(Trim(Variable("ERUN_MCP_TRUSTED_ISSUER")));
      !one.empty()) {
    issuers.emplace(one, "");
  }
  return issuers;
}

absl::Status CheckIssuer(const Trust& trust, const std::string& issuer,
                         const std::string& tenant) {
  const std::string subject = "the trusted issuer " + Quote(issuer);
  if (!absl::StartsWith(issuer, absl::StrCat(kFileIssuer, "/"))) {
    if (!IsTrustworthyUrl(issuer)) {
      return BadSetting(subject,
                        " must be file:// and an absolute path, an https URL, "
                        "or an http URL on loopback");
    }
    if (trust.audience.empty()) {
      return BadSetting(subject,
                        " needs --audience or ERUN_MCP_AUDIENCE, or its tokens "
                        "for any other service would work here");
    }
  }
  if (tenant.empty() && trust.tenant_claim.empty()) {
    return BadSetting(subject,
                      " has no tenant: write ISSUER=TENANT, or pass "
                      "--tenant-claim");
  }
  if (!tenant.empty() && !IsTenantName(tenant)) {
    return BadSetting(subject, " has the invalid tenant ", Quote(tenant));
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Trust> ResolveTrust(const AuthOptions& options) {
  absl::StatusOr<Issuers> issuers = NamedIssuers(options);
  if (!issuers.ok()) return issuers.status();
  Trust trust = {.issuers = *std::move(issuers),
                 .audience = std::string(Trim(options.audience)),
                 .tenant_claim = std::string(Trim(options.tenant_claim)),
                 .bound_tenant = std::string(Trim(options.tenant))};
  if (trust.issuers.empty()) {
    if (options.hosted) {
      return BadSetting(
          "a hosted server always authenticates: pass --trusted-issuer");
    }
    if (!trust.audience.empty() || !trust.tenant_claim.empty()) {
      return BadSetting("--audience and --tenant-claim need --trusted-issuer");
    }
    return trust;
  }
  if (!options.hosted && trust.bound_tenant.empty()) {
    return BadSetting(
        "an edge server that authenticates must be bound: pass --tenant and "
        "--environment, or set ERUN_TENANT and ERUN_ENVIRONMENT");
  }
  if (trust.audience.empty())
    trust.audience = Trim(Variable("ERUN_MCP_AUDIENCE"));
  for (auto& [issuer, tenant] : trust.issuers) {
    if (tenant.empty() && trust.tenant_claim.empty()) {
      tenant = trust.bound_tenant;
    }
    if (absl::Status bad = CheckIssuer(trust, issuer, tenant); !bad.ok()) {
      return bad;
    }
  }
  return trust;
}

absl::StatusOr<std::string> TenantOf(const Trust& trust, const Claims& claims) {
  const auto issuer = trust.issuers.find(claims.issuer);
  if (issuer == trust.issuers.end()) {
    return Refusal("the token's issuer is not trusted");
  }
  std::string tenant = issuer->second;
  if (tenant.empty()) {
    const auto claim = claims.others.find(trust.tenant_claim);
    if (claim == claims.others.end() || !IsTenantName(claim->second)) {
      return Refusal(absl::StrCat("the token's ", Quote(trust.tenant_claim),
                                  " claim does not name a tenant"));
    }
    tenant = claim->second;
  }
  if (!trust.bound_tenant.empty() && tenant != trust.bound_tenant) {
    return Refusal("the token's tenant does not match this server's");
  }
  return tenant;
}

absl::StatusOr<Caller> Admit(const Trust& trust, const Claims& claims,
                             absl::Time now) {
  absl::StatusOr<std::string> tenant = TenantOf(trust, claims);
  if (!tenant.ok()) return tenant.status();
  if (!claims.expires) return Refusal("the token has no expiry (exp)");
  if (now >= *claims.expires) return Refusal("the token has expired");
  if (claims.not_before && now + kNotBeforeLeeway < *claims.not_before) {
    return Refusal("the token is not valid yet");
  }
  if (!trust.audience.empty() &&
      std::ranges::count(claims.audiences, trust.audience) == 0) {
    return Refusal("the token's audience does not contain " +
                   Quote(trust.audience));
  }
  const auto grants = [&claims](std::string_view scope) {
    return std::ranges::count(claims.scopes, scope) > 0;
  };
  Caller caller = {.tenant = *std::move(tenant),
                   .subject = claims.subject,
                   .environment = claims.others.contains("environment")
                                      ? claims.others.at("environment")
                                      : "",
                   .read = grants("erun:read"),
                   .operate = grants("erun:operate"),
                   .admin = grants("erun:admin"),
                   .expires = *claims.expires};
  if (!caller.read && !caller.operate && !caller.admin) {
    return Error(ErrorCode::kForbidden,
                 "the token grants none of erun:read, erun:operate and "
                 "erun:admin");
  }
  return caller;
}

}  // namespace erun::status
