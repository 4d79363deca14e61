// A command that a rule wants run, and what came of it. The rules never start
// one themselves: they are handed a Runner.
#ifndef SERVER_RESOLVE_COMMAND_H_
#define SERVER_RESOLVE_COMMAND_H_

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/strings/match.h"

namespace erun::status {

struct Command {
  std::string program;  // `helm`, `kubectl` or `aws`.
  std::vector<std::string> arguments;
  bool merge_streams = false;  // Then all output is in `out`.
};

struct Outcome {
  enum class End : uint8_t {
    kSucceeded,
    kFailed,        // It ran, and gave a status other than 0.
    kNotInstalled,  // There is no such program.
    kAborted,       // It could not start, or was killed before the deadline.
    kTimedOut,
  };

  bool ok() const { return end == End::kSucceeded; }

  End end = End::kSucceeded;
  // Trimmed, and valid UTF-8.
  std::string out;
  std::string err;
  std::string failure;  // Unless it succeeded, such as `exit status 1`.
};

using Runner = absl::FunctionRef<Outcome(const Command&)>;

// Whether a command's output has any of these phrases, in any letter case.
inline bool Mentions(std::string_view output,
                     std::initializer_list<std::string_view> phrases) {
  return std::ranges::any_of(phrases, [output](std::string_view phrase) {
    return absl::StrContainsIgnoreCase(output, phrase);
  });
}

// Whether a value from config may be an argument: no program can take it for a
// flag, and all of it arrives.
inline bool IsPlainArgument(std::string_view value) {
  return !value.starts_with('-') && value.find('\0') == std::string_view::npos;
}

}  // namespace erun::status

#endif  // SERVER_RESOLVE_COMMAND_H_
