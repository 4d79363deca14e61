// The fuzz targets. Each takes any bytes, and aborts if a property fails.
#ifndef TESTS_FUZZ_TARGETS_H_
#define TESTS_FUZZ_TARGETS_H_

#include <string_view>

namespace erun::status::fuzz {

// A JSON text.
void Json(std::string_view input);
// An HTTP request, as it arrives.
void Http(std::string_view input);
// A content type and a compression, each on a line, then a body. Or a query.
void Frames(std::string_view input);
// An MCP message.
void Mcp(std::string_view input);
// A line that names one of erun's files, then its content.
void Files(std::string_view input);
// A timeout, working hours and a second of the day, each on a line.
void Policy(std::string_view input);
// What each command of a diagnosis printed, between lines of `===`. A first
// digit says how it ended, as in Outcome::End.
void Helm(std::string_view input);
// One session's hook payloads, each on a line.
void Hook(std::string_view input);

struct FuzzTarget {
  std::string_view name;  // That of its folder in corpus/.
  void (*run)(std::string_view input);
};

inline constexpr FuzzTarget kTargets[] = {
    {"json", Json},     {"http", Http}, {"mcp", Mcp},   {"files", Files},
    {"policy", Policy}, {"helm", Helm}, {"hook", Hook}, {"frames", Frames},
};

}  // namespace erun::status::fuzz

#endif  // TESTS_FUZZ_TARGETS_H_
