#include "server/agents/json_shortener.h"

#include <string>
#include <string_view>

namespace erun::status::agents {

void JsonShortener::Add(std::string_view bytes) {
  while (!bytes.empty()) {
    if (in_string_) {
      AddInString(bytes);
    } else {
      AddOutsideString(bytes.front());
      bytes.remove_prefix(1);
    }
  }
}

void JsonShortener::AddInString(std::string_view& bytes) {
  // Up to a quote, or as far as shows whether the next quote is escaped.
  const std::string_view part = bytes.substr(0, bytes.find('"'));
  const size_t backslashes = part.size() - (part.find_last_not_of('\\') + 1);
  const bool escaped = (backslashes % 2 == 1) !=
                       (backslashes == part.size() && after_backslash_);
  const bool at_quote = part.size() < bytes.size();
  after_backslash_ = escaped && !at_quote;
  in_string_ = escaped || !at_quote;

  if (!dropping_string_ && !dropping_member_) {
    text_ += bytes.substr(0, part.size() + (at_quote && escaped ? 1 : 0));
    if (text_.size() - string_start_ > kMaxStringBytes) {
      dropping_string_ = true;
      text_.resize(string_start_ + kMaxStringBytes);
      // Not in the middle of an escape, of which the longest is \uXXXX.
      if (text_.find('\\', text_.size() - 6) != text_.npos) {
        text_.resize(text_.find_last_not_of('\\', text_.rfind('\\')) + 1);
      }
    }
  }
  if (!in_string_) Keep("\"");
  bytes.remove_prefix(part.size() + (at_quote ? 1 : 0));
}

void JsonShortener::AddOutsideString(char c) {
  if (c == '{' || c == '[') {
    opened_ = true;
    if (++depth_ == 2) member_start_ = text_.size();
  }
  if (depth_ >= 2 && !dropping_member_ &&
      (depth_ > kMaxDepth || text_.size() - member_start_ > kMaxMemberBytes)) {
    text_.resize(member_start_);
    text_ += "null";
    dropping_member_ = true;
  }
  Keep({&c, 1});
  if (c == '}' || c == ']') {
    if (--depth_ < 2) dropping_member_ = false;
  } else if (c == '"') {
    in_string_ = true;
    dropping_string_ = false;
    string_start_ = text_.size();
  }
}

void JsonShortener::Keep(std::string_view bytes) {
  if (!dropping_member_) text_ += bytes;
}

}  // namespace erun::status::agents
