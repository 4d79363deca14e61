// From all that was seen of one environment to its state, and to the two other
// ways of telling it: the explanation, and its line of the overview.
#ifndef SERVER_RESOLVE_VERDICT_H_
#define SERVER_RESOLVE_VERDICT_H_

#include "absl/time/time.h"
#include "erun/status/v1/service.pb.h"
#include "server/resolve/config.h"
#include "server/resolve/deploy.h"
#include "server/resolve/lifecycle.h"

namespace erun::status {

// A live reading, and when it finished.
template <typename T>
struct Reading {
  T value;
  absl::Time at;
};

// A null reading was not observed.
struct Evidence {
  const Environment& environment;
  const v1::IdleStatus& idle;
  const Reading<v1::CloudContext>* instance;
  const Reading<Diagnosis>* diagnosis;
  bool refresh_cloud;  // Whether instances are ever read.
  absl::Time now;
};

// Applies the lifecycle rules.
Decision Decide(const Evidence& evidence);

// Whether a remote environment's instance was read as running.
bool IsActive(const Environment& environment,
              const Reading<v1::CloudContext>* instance);

// Fills `explanation` with Decide()'s rule, its inputs, and what to do.
void Explain(const Config& config, const Evidence& evidence,
             v1::Explanation* explanation);

// Fills what the evidence says of an environment at a glance.
void Outline(const Evidence& evidence, v1::EnvironmentOverview* overview);

}  // namespace erun::status

#endif  // SERVER_RESOLVE_VERDICT_H_
