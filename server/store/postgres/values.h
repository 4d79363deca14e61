// Converts between C++ values and the cells of PostgreSQL's rows, and holds
// other small helpers that the PostgreSQL stores share.
//
// A Cell is one value in PostgreSQL's text form, or nullopt for NULL.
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
#include "google/protobuf/timestamp.pb.h"
#include "server/auth/caller.h"
#include "server/base/errors.h"
#include "server/base/proto_time.h"
#include "server/base/text.h"
#include "server/store/postgres/connection.h"

namespace erun::status::postgres {

// The error is the same whether the environment is another tenant's or does not
// exist, so that it reveals nothing.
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

// The SQL functions return durations in microseconds, and times in microseconds
// since 1970.
inline absl::Duration DurationOf(const Cell& cell) {
  return absl::Microseconds(Integer(cell).value_or(0));
}
inline absl::Time TimeOf(const Cell& cell) {
  return absl::UnixEpoch() + DurationOf(cell);
}

inline google::protobuf::Timestamp TimestampOf(const Cell& cell) {
  google::protobuf::Timestamp timestamp;
  SetTime(TimeOf(cell), &timestamp);
  return timestamp;
}
inline Cell Micros(absl::Time time) {
  return std::to_string(absl::ToUnixMicros(time));
}

// Parses a `bytea` as protobuf. Returns false if it is null or malformed.
template <typename Message>
bool Parse(const Cell& cell, Message& message) {
  return cell && message.ParseFromString(*cell);
}

// Formats bytes as the text of a `bytea` parameter.
inline std::string Bytea(std::string_view bytes) {
  return "\\x" + absl::BytesToHexString(bytes);
}

// Returns the subject and the display name under which a caller's sessions are
// stored. Both are empty if the token names no person.
inline std::string SubjectOf(const Caller& caller) {
  return caller.NamesPerson() ? Printable(caller.subject) : "";
}
inline std::string NameOf(const Caller& caller) {
  return caller.NamesPerson() ? Printable(caller.display_name) : "";
}

inline Cell NullIfEmpty(const std::string& text) {
  return text.empty() ? Cell() : text;
}

// Formats a duration as an `interval`. It is capped at fifty years, so that a
// time that far ahead or behind stays in PostgreSQL's range.
inline std::string Interval(absl::Duration duration) {
  return absl::StrFormat(
      "%.6f seconds",
      absl::ToDoubleSeconds(std::min(duration, absl::Hours(24) * 365 * 50)));
}

}  // namespace erun::status::postgres

#endif  // SERVER_STORE_POSTGRES_VALUES_H_
