#include "client/cli/render/trouble.h"

#include <algorithm>
#include <cstddef>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "server/base/proto_time.h"

namespace erun::status::cli {
namespace {

using Environment = v1::EnvironmentOverview;

bool DeployFailed(const Environment& environment) {
  return environment.state() == v1::LIFECYCLE_STATE_DEPLOY_FAILED ||
         environment.deploy().verdict() == v1::DEPLOY_VERDICT_NEEDS_RECOVERY;
}

bool IsSilent(const Environment& environment) {
  return environment.has_silent_since();
}

bool IsUnreadable(const Environment& environment) {
  return !environment.error().empty() && environment.config_error().empty();
}

}  // namespace

absl::Time Since(const v1::SessionOverview& session) {
  return ToTime(session.has_since() ? session.since()
                                    : session.status().last_activity());
}

bool HasJustCrashed(const v1::SessionOverview& session, absl::Time now) {
  return (session.end_reason() == v1::END_REASON_CRASHED ||
          session.status().state() == v1::AI_SESSION_STATE_OOM_KILLED) &&
         now - Since(session) < absl::Hours(24);
}

bool StopFailed(const Environment& environment) {
  return !environment.stop_error().empty() &&
         environment.state() != v1::LIFECYCLE_STATE_STOPPED;
}

bool IsInTrouble(const Environment& environment) {
  return DeployFailed(environment) || StopFailed(environment) ||
         IsSilent(environment) || IsUnreadable(environment) ||
         !environment.config_error().empty();
}

bool IsKnownGood(const Environment& environment) {
  if (IsInTrouble(environment) || environment.undiagnosed()) return false;
  return environment.has_deploy()
             ? environment.deploy().verdict() == v1::DEPLOY_VERDICT_DEPLOYED
             : environment.type() == v1::ENVIRONMENT_TYPE_HOST;
}

std::string TroubleTally(const v1::Overview& overview, absl::Time now) {
  size_t crashes = 0;
  std::set<std::string_view> configs;  // One broken file may harm many.
  for (const Environment& each : overview.environments()) {
    if (!each.config_error().empty()) configs.insert(each.config_error());
    for (const v1::SessionOverview& session : each.sessions()) {
      if (HasJustCrashed(session, now)) ++crashes;
    }
  }
  const auto count = [&overview](bool (*holds)(const Environment&)) -> size_t {
    return std::ranges::count_if(overview.environments(), holds);
  };
  std::vector<std::string> parts;
  const auto add = [&parts](size_t number, std::string_view noun,
                            std::string_view plural = "s") {
    if (number == 0) return;
    parts.push_back(absl::StrCat(number, " ", noun, number == 1 ? "" : plural));
  };
  add(count(DeployFailed), "failed deploy");
  add(count(StopFailed), "failed stop");
  add(count(IsSilent), "silent environment");
  add(configs.size(), "broken config");
  add(count(IsUnreadable), "unreadable environment");
  add(crashes, "crash", "es");
  return absl::StrJoin(parts, ", ");
}

}  // namespace erun::status::cli
