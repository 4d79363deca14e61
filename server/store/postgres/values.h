// What the session store and the registry share.
#ifndef SERVER_STORE_POSTGRES_VALUES_H_
#define SERVER_STORE_POSTGRES_VALUES_H_

#include <cstdint>
#include <optional>
#include <string>

#include "absl/status/status.h"
#include "absl/strings/numbers.h"
#include "server/base/errors.h"

namespace erun::status::postgres {

// The one answer for an environment that is another tenant's, or nobody's.
inline absl::Status NoSuchEnvironment() {
  return Error(ErrorCode::kNotFound,
               "this tenant has no environment with that name or id");
}

inline std::optional<int64_t> Integer(const std::optional<std::string>& cell) {
  int64_t value = 0;
  if (cell && absl::SimpleAtoi(*cell, &value)) return value;
  return std::nullopt;
}

// Returns the enum value that is stored as its JSON spelling. `last` is the
// enum's _MAX.
template <typename Enum>
Enum Spelled(const std::optional<std::string>& cell, Enum last) {
  int value = last;
  while (value > 0 && Spelling(static_cast<Enum>(value)) != cell) --value;
  return static_cast<Enum>(value);
}

}  // namespace erun::status::postgres

#endif  // SERVER_STORE_POSTGRES_VALUES_H_
