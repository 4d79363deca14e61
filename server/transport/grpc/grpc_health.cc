#include "server/transport/grpc/grpc_health.h"

#include <utility>

#include "absl/time/time.h"

namespace erun::status {
namespace {

constexpr absl::Duration kInterval = absl::Seconds(1);
// A check that takes longer counts as failed.
constexpr absl::Duration kOverdue = absl::Seconds(3);

}  // namespace

GrpcHealth::GrpcHealth(grpc::HealthCheckServiceInterface& health,
                       const std::string& service_name,
                       std::function<void(Done)> check_ready)
    : health_(health), check_ready_(std::move(check_ready)) {
  health_.SetServingStatus(service_name, false);
  Refresh();
  thread_ = std::thread([this] {
    while (Pause()) Refresh();
  });
}

void GrpcHealth::Stop() {
  {
    const absl::MutexLock lock(mutex_);
    if (std::exchange(stopped_, true)) return;
  }
  thread_.join();
  health_.Shutdown();
}

void GrpcHealth::Refresh() {
  {
    const absl::MutexLock lock(mutex_);
    if (!std::exchange(ready_, std::nullopt).has_value()) return;
  }
  check_ready_([this](const absl::Status& ready) {
    const absl::MutexLock lock(mutex_);
    ready_ = ready.ok();
  });
  const auto settled = [this]() ABSL_SHARED_LOCKS_REQUIRED(mutex_) {
    return ready_.has_value() || stopped_;
  };
  const absl::MutexLock lock(mutex_);
  mutex_.AwaitWithTimeout(absl::Condition(&settled), kOverdue);
  health_.SetServingStatus(ready_.value_or(false));
}

bool GrpcHealth::Pause() {
  const absl::MutexLock lock(mutex_);
  return !mutex_.AwaitWithTimeout(absl::Condition(&stopped_), kInterval);
}

}  // namespace erun::status
