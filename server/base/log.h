#ifndef SERVER_BASE_LOG_H_
#define SERVER_BASE_LOG_H_

#include <string_view>

namespace erun::status {

// Each writes one timestamped line to stderr, with control characters spelled
// out. The message must hold no token or other secret.
void LogInfo(std::string_view message);
void LogWarning(std::string_view message);

}  // namespace erun::status

#endif  // SERVER_BASE_LOG_H_
