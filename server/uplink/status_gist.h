// Whether a status is news, given that the server ages the one that it has.
#ifndef SERVER_UPLINK_STATUS_GIST_H_
#define SERVER_UPLINK_STATUS_GIST_H_

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <utility>
#include <vector>

#include "absl/time/time.h"
#include "erun/status/v1/service.pb.h"
#include "google/protobuf/util/message_differencer.h"
#include "server/base/proto_time.h"

namespace erun::status {

// A status, split into what counts down and what stands still.
class StatusGist {
 public:
  explicit StatusGist(v1::EnvironmentStatus status) : rest_(std::move(status)) {
    const absl::Time observed = ToTime(rest_.observed_at());
    rest_.clear_observed_at();
    if (rest_.overview().has_deploy()) {
      rest_.mutable_overview()->mutable_deploy()->clear_age_seconds();
    }
    if (rest_.read_model().has_idle()) {
      TakeCountdowns(*rest_.mutable_read_model()->mutable_idle());
    }
    for (v1::Explanation* explanation :
         {rest_.mutable_explanation(), rest_.mutable_preview_explanation()}) {
      for (v1::Signal& signal : *explanation->mutable_signals()) {
        // Such a signal is read anew each time, unlike a diagnosis.
        if (ToTime(signal.observed_at()) >= observed) {
          signal.clear_observed_at();
        }
      }
    }
  }

  // Whether `later` is just this status, once `time` has passed.
  bool AgesInto(const StatusGist& later, absl::Duration time) const {
    constexpr int64_t kRoundingSeconds = 2;
    const int64_t passed = absl::ToInt64Seconds(time);
    return google::protobuf::util::MessageDifferencer::Equals(rest_,
                                                              later.rest_) &&
           std::ranges::equal(
               countdowns_, later.countdowns_, [&](int64_t was, int64_t is) {
                 return std::abs(std::max<int64_t>(0, was - passed) - is) <=
                        kRoundingSeconds;
               });
  }

 private:
  void TakeCountdowns(v1::IdleStatus& idle) {
    countdowns_ = {idle.seconds_until_stop(), idle.seconds_until_forced_stop()};
    idle.clear_seconds_until_stop();
    idle.clear_seconds_until_forced_stop();
    for (v1::IdleMarker& marker : *idle.mutable_markers()) {
      countdowns_.push_back(marker.seconds_remaining());
      marker.clear_seconds_remaining();
      for (v1::MarkerClient& client : *marker.mutable_clients()) {
        client.clear_seconds_ago();
      }
    }
  }

  v1::EnvironmentStatus rest_;
  std::vector<int64_t> countdowns_;
};

}  // namespace erun::status

#endif  // SERVER_UPLINK_STATUS_GIST_H_
