#ifndef SERVER_CENSUS_GAUGES_H_
#define SERVER_CENSUS_GAUGES_H_

#include <string>
#include <vector>

#include "absl/time/time.h"
#include "server/service/view.h"

namespace erun::status {

// Returns the gauges of sessions and environments, in Prometheus's text format.
// They name nobody, unless `by_environment`.
std::string GaugesOf(const std::vector<View>& views, bool by_environment,
                     absl::Time now);

}  // namespace erun::status

#endif  // SERVER_CENSUS_GAUGES_H_
