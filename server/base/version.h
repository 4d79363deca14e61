#ifndef SERVER_BASE_VERSION_H_
#define SERVER_BASE_VERSION_H_

#include <string_view>

namespace erun::status {

inline constexpr std::string_view kVersion = "0.1.0";

}  // namespace erun::status

#endif  // SERVER_BASE_VERSION_H_
