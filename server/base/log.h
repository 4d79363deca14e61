#ifndef SERVER_BASE_LOG_H_
#define SERVER_BASE_LOG_H_

#include <string_view>

namespace erun::status {

// Each writes one timestamped line to stderr, with control characters spelled
// out. The message must hold no token or other secret.
void LogInfo(std::string_view message);
void LogWarning(std::string_view message);

// Writes why the program ends: "PROGRAM: MESSAGE", or a line of JSON.
void LogFailure(std::string_view program, std::string_view message);

// From now on each line, gRPC's too, is an object with `time`, `level` and
// `message`. Call it before any thread starts.
void LogAsJson();

}  // namespace erun::status

#endif  // SERVER_BASE_LOG_H_
