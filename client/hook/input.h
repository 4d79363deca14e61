#ifndef CLIENT_HOOK_INPUT_H_
#define CLIENT_HOOK_INPUT_H_

#include <chrono>
#include <string>

namespace erun::status::agents {

// Returns the shortened JSON on stdin. It does not wait for stdin to close once
// that is whole, and throws if it is not whole by `deadline`.
std::string ReadInput(std::chrono::steady_clock::time_point deadline);

}  // namespace erun::status::agents

#endif  // CLIENT_HOOK_INPUT_H_
