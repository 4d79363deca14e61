#ifndef SERVER_TRANSPORT_GRPC_GRPC_HEALTH_H_
#define SERVER_TRANSPORT_GRPC_GRPC_HEALTH_H_

#include <grpcpp/health_check_service_interface.h>

#include <functional>
#include <optional>
#include <string>
#include <thread>

#include "absl/base/thread_annotations.h"
#include "absl/synchronization/mutex.h"
#include "server/base/callback.h"

namespace erun::status {

// Keeps gRPC's health service in step with the check behind /readyz. A check
// that is in flight must complete before this is destroyed.
class GrpcHealth {
 public:
  // Blocks until the first check has an answer, or is overdue.
  GrpcHealth(grpc::HealthCheckServiceInterface& health,
             const std::string& service_name,
             std::function<void(Done)> check_ready);
  ~GrpcHealth() { Stop(); }

  // Reports NOT_SERVING from now on.
  void Stop();

 private:
  // Starts a check, unless one is overdue, and reports what comes of it.
  void Refresh();
  // Returns false once stopped.
  bool Pause();

  grpc::HealthCheckServiceInterface& health_;
  const std::function<void(Done)> check_ready_;
  absl::Mutex mutex_;
  // Empty while a check is in flight.
  std::optional<bool> ready_ ABSL_GUARDED_BY(mutex_) = false;
  bool stopped_ ABSL_GUARDED_BY(mutex_) = false;
  std::thread thread_;
};

}  // namespace erun::status

#endif  // SERVER_TRANSPORT_GRPC_GRPC_HEALTH_H_
