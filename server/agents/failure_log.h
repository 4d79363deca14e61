// Where the hook says what went wrong, since it may print nothing.
#ifndef SERVER_AGENTS_FAILURE_LOG_H_
#define SERVER_AGENTS_FAILURE_LOG_H_

#include <string>
#include <string_view>

namespace erun::status::agents {

// Throws StoreError if there is no home folder.
std::string FailureLogPath();

// Adds a line, and drops the oldest ones past 64 KiB. Never fails.
void LogFailure(std::string_view message) noexcept;

}  // namespace erun::status::agents

#endif  // SERVER_AGENTS_FAILURE_LOG_H_
