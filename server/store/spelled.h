#ifndef SERVER_STORE_SPELLED_H_
#define SERVER_STORE_SPELLED_H_

#include <string_view>

namespace erun::status {

// Returns the enum value that is stored as its JSON spelling, or else the
// unspecified one. `last` is the enum's _MAX.
template <typename Enum>
Enum Spelled(std::string_view spelling, Enum last) {
  int value = last;
  while (value > 0 && Spelling(static_cast<Enum>(value)) != spelling) --value;
  return static_cast<Enum>(value);
}

}  // namespace erun::status

#endif  // SERVER_STORE_SPELLED_H_
