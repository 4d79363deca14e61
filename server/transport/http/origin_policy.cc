#include "server/transport/http/origin_policy.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "server/base/errors.h"
#include "server/base/loopback.h"
#include "server/base/text.h"

namespace erun::status {
namespace {

// Any port will do, since a port-forward changes it.
std::string_view WithoutPort(std::string_view host) {
  return absl::ConsumePrefix(&host, "[") ? host.substr(0, host.find(']'))
                                         : host.substr(0, host.rfind(':'));
}

// The scheme is not compared: a proxy in front may have ended TLS.
bool IsOwn(std::string_view origin, std::string_view host) {
  return (absl::ConsumePrefix(&origin, "http://") ||
          absl::ConsumePrefix(&origin, "https://")) &&
         absl::EqualsIgnoreCase(origin, host);
}

}  // namespace

absl::Status OriginPolicy::Check(std::string_view host,
                                 std::string_view origin) const {
  if (loopback_hosts_only && !host.empty() && !IsLoopback(WithoutPort(host))) {
    return Error(
        ErrorCode::kForbidden,
        absl::StrCat("Host ", Quote(host),
                     " is not loopback, and this server has no token issuer: "
                     "configure one, or pass --allow-unauthenticated"));
  }
  if (!origin.empty() && !IsOwn(origin, host) && !Shares(origin)) {
    return Error(ErrorCode::kForbidden,
                 absl::StrCat("Origin ", Quote(origin),
                              " is not this server's: see --allow-origin"));
  }
  return absl::OkStatus();
}

bool OriginPolicy::Shares(std::string_view origin) const {
  return !origin.empty() &&
         std::ranges::any_of(
             allowed_origins, [origin](std::string_view allowed) {
               return allowed == "*" ||
                      absl::EqualsIgnoreCase(absl::StripSuffix(allowed, "/"),
                                             origin);
             });
}

}  // namespace erun::status
