// Live cloud readings: what to ask `aws`, and what its answers mean.
#ifndef SERVER_RESOLVE_CLOUD_H_
#define SERVER_RESOLVE_CLOUD_H_

#include <compare>
#include <optional>
#include <string>

#include "erun/status/v1/listing.pb.h"
#include "server/resolve/command.h"

namespace erun::status {

// All that a reading of an instance depends on, so equal ones can share a run.
struct InstanceQuery {
  std::string instance_id;
  std::string region;
  std::string alias;
  std::optional<std::string> profile;  // Unset if no AWS provider has `alias`.

  auto operator<=>(const InstanceQuery&) const = default;
};

// Returns a context's live fields alone: its status, message and protection.
v1::CloudContext ReadInstance(const InstanceQuery& query, Runner run);

// Returns the status and message alone of the AWS provider with this profile.
v1::CloudProvider CheckAwsProfile(const std::string& profile, Runner run);

// Returns the same for a provider that was not checked.
v1::CloudProvider UncheckedStatus(const v1::CloudProvider& provider);

}  // namespace erun::status

#endif  // SERVER_RESOLVE_CLOUD_H_
