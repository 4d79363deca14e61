#ifndef SERVER_TRANSPORT_TELEMETRY_H_
#define SERVER_TRANSPORT_TELEMETRY_H_

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "proto/runtime/method.h"

namespace erun::status {

enum class Surface : uint8_t { kGrpc, kHttp, kMcp };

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

  // Returns the metrics in Prometheus's text format.
  std::string Render() const;

 private:
  struct Metrics;
  std::unique_ptr<Metrics> metrics_;
};

}  // namespace erun::status

#endif  // SERVER_TRANSPORT_TELEMETRY_H_
