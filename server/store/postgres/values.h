// Between C++'s values and PostgreSQL's text.
#ifndef SERVER_STORE_POSTGRES_VALUES_H_
#define SERVER_STORE_POSTGRES_VALUES_H_

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>

#include "absl/status/status.h"
#include "absl/strings/escaping.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "absl/time/time.h"
#include "server/base/errors.h"
#include "server/store/postgres/connection.h"

namespace erun::status::postgres {

// The one answer for an environment that is another tenant's, or nobody's.
inline absl::Status NoSuchEnvironment() {
  return Error(ErrorCode::kNotFound,
               "this tenant has no environment with that name or id");
}

inline std::optional<int64_t> Integer(const Cell& cell) {
  int64_t value = 0;
  if (cell && absl::SimpleAtoi(*cell, &value)) return value;
  return std::nullopt;
}

inline bool IsTrue(const Cell& cell) { return cell == "t"; }
inline Cell Boolean(bool value) { return value ? "t" : "f"; }

// The schema gives both of these in microseconds.
inline absl::Duration DurationOf(const Cell& cell) {
  return absl::Microseconds(Integer(cell).value_or(0));
}
inline absl::Time TimeOf(const Cell& cell) {
  return absl::UnixEpoch() + DurationOf(cell);
}

// Reads protobuf that a statement gave in hex. Returns whether it could.
template <typename Message>
bool ParseHex(const Cell& cell, Message& message) {
  std::string bytes;
  return cell && absl::HexStringToBytes(*cell, &bytes) &&
         message.ParseFromString(bytes);
}

inline Cell NullIfEmpty(const std::string& text) {
  return text.empty() ? Cell() : text;
}

// Spells an interval. No database lives fifty years, and all can count to that.
inline std::string Interval(absl::Duration duration) {
  return absl::StrFormat(
      "%.6f seconds",
      absl::ToDoubleSeconds(std::min(duration, absl::Hours(24) * 365 * 50)));
}

}  // namespace erun::status::postgres

#endif  // SERVER_STORE_POSTGRES_VALUES_H_
