#ifndef SERVER_TRANSPORT_TELEMETRY_H_
#define SERVER_TRANSPORT_TELEMETRY_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "proto/runtime/method.h"

namespace erun::status {

enum class Surface : uint8_t { kGrpc, kHttp, kMcp, kConnect, kGrpcWeb };

// The Prometheus metrics. Every label comes from a fixed set, never from a
// request. Thread-safe.
class Telemetry {
 public:
  Telemetry();
  ~Telemetry();

  // Counts a finished call, and logs it if the fault was the server's.
  void RecordCall(Surface surface, const json::Method& method,
                  const absl::Status& status, absl::Duration took);

  void RecordDiagnosis(std::string_view outcome, absl::Duration took);

  // Each state replaces the one before.
  void RecordUplinkState(std::string_view state);
  void RecordUplinkCall(std::string_view outcome);

  void RecordNotifications(std::string_view kind, std::string_view outcome,
                           int count);

  // Has each rendering end with more metrics, which `source` gives as text.
  // Call it before any.
  using OnText = std::function<void(std::string)>;
  void Include(std::function<void(OnText)> source);

  // Gives the metrics in Prometheus's text format, on any thread.
  void Render(OnText done) const;

 private:
  struct Metrics;
  std::unique_ptr<Metrics> metrics_;
};

}  // namespace erun::status

#endif  // SERVER_TRANSPORT_TELEMETRY_H_
