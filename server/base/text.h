// Text helpers that need only the standard library, so the hook can use them.
#ifndef SERVER_BASE_TEXT_H_
#define SERVER_BASE_TEXT_H_

#include <string>
#include <string_view>

namespace erun::status {

// Removes Unicode white space from both ends, as erun does.
std::string_view Trim(std::string_view text);

// Puts a value in double quotes for a message, escaping `"`, `\` and control
// characters.
std::string Quote(std::string_view text);

// Spells out each control character, newline included, so that `text` can
// neither drive a terminal nor forge a line of a log.
std::string Printable(std::string_view text);

}  // namespace erun::status

#endif  // SERVER_BASE_TEXT_H_
