// The deploy diagnosis: what to ask helm and kubectl, and what their answers
// mean.
#ifndef SERVER_RESOLVE_DEPLOY_H_
#define SERVER_RESOLVE_DEPLOY_H_

#include <compare>
#include <optional>
#include <string>
#include <string_view>

#include "erun/status/v1/service.pb.h"
#include "server/base/target.h"
#include "server/resolve/command.h"

namespace erun::status {

// All that a diagnosis depends on, so equal ones can share a run.
struct DeployQuery {
  Target target;
  std::string context;
  std::string gateway;  // The model gateway's URL, if one applies.

  auto operator<=>(const DeployQuery&) const = default;
};

struct Diagnosis {
  v1::DeployDiagnosis deploy;
  std::optional<v1::Recovery> recovery;
  v1::DeployVerdict verdict = v1::DEPLOY_VERDICT_UNKNOWN;
  std::string detail;       // On the verdict, for a person.
  std::string description;  // Helm's own, of a release that needs recovery.
  bool timed_out = false;
};

// Runs nothing for a query with no context, and so never asks whichever
// cluster happens to be current.
Diagnosis Diagnose(const DeployQuery& query, Runner run);

// For an environment of this name, erun uses the kubeconfig's current context
// if the configured one is not in the kubeconfig.
inline constexpr std::string_view kLocalEnvironment = "local";
std::string ResolveLocalContext(const std::string& configured, Runner run);

// Lower-cases a name, and makes one `-` of each inner run outside a-z and 0-9.
std::string Slug(std::string_view name);

}  // namespace erun::status

#endif  // SERVER_RESOLVE_DEPLOY_H_
