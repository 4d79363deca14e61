#ifndef SERVER_BASE_UTF8_H_
#define SERVER_BASE_UTF8_H_

#include <utf8_range.h>

#include <cstddef>
#include <string>
#include <string_view>

namespace erun::status {

// Replaces each byte that is not valid UTF-8 with U+FFFD. Text from a file or
// a child must pass through here before it enters a message.
inline std::string ValidUtf8(std::string_view bytes) {
  std::string text;
  while (true) {
    const size_t valid = utf8_range_ValidPrefix(bytes.data(), bytes.size());
    text += bytes.substr(0, valid);
    if (valid == bytes.size()) return text;
    text += "\ufffd";
    bytes.remove_prefix(valid + 1);
  }
}

// Returns at most the first `max_bytes` of valid text, cut between characters.
inline std::string_view FirstBytes(std::string_view text, size_t max_bytes) {
  if (text.size() <= max_bytes) return text;
  text = text.substr(0, max_bytes);
  return text.substr(0, utf8_range_ValidPrefix(text.data(), text.size()));
}

}  // namespace erun::status

#endif  // SERVER_BASE_UTF8_H_
