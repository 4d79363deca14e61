#include "server/agents/installer/setting_values.h"

#include <algorithm>
#include <cstddef>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "server/agents/installer/json_text.h"
#include "server/base/attempt.h"
#include "server/base/file.h"
#include "server/base/text.h"

namespace erun::status::agents {
namespace {

// Each method returns false at a mistake.
class TomlReader {
 public:
  explicit TomlReader(std::string_view text) : text_(text), rest_(text) {}

  absl::StatusOr<SettingValues> Read() && {
    SettingKey table;
    while (SkipSpace(), !rest_.empty()) {
      const bool good = Take("[") ? ReadHeader(table) : ReadPair(table, 0);
      if (good) continue;
      const std::string_view read =
          text_.substr(0, text_.size() - rest_.size());
      return absl::InvalidArgumentError(absl::StrCat(
          "line ", std::ranges::count(read, '\n') + 1, ": it is not TOML"));
    }
    return std::move(values_);
  }

 private:
  static constexpr int kMaxDepth = 64;

  void Skip(size_t count) {
    rest_.remove_prefix(std::min(count, rest_.size()));
  }

  void SkipSpace() {
    while (rest_ = absl::StripLeadingAsciiWhitespace(rest_),
           rest_.starts_with('#')) {
      Skip(rest_.find('\n'));
    }
  }

  bool Take(std::string_view sign) {
    SkipSpace();
    return absl::ConsumePrefix(&rest_, sign);
  }

  bool ReadHeader(SettingKey& table) {
    const bool array = Take("[");
    table.clear();
    return ReadKey(table) && Take(array ? "]]" : "]");
  }

  bool ReadPair(SettingKey key, int depth) {
    return ReadKey(key) && Take("=") && ReadValue(key, depth);
  }

  bool ReadKey(SettingKey& key) {
    do {
      if (!ReadText(".=] \t\r\n", key.emplace_back())) return false;
    } while (Take("."));
    return true;
  }

  bool ReadValue(const SettingKey& key, int depth) {
    const bool array = Take("[");
    if (!array && !Take("{")) {
      return ReadText(",]}#\r\n", values_[key].emplace_back());
    }
    while (!Take(array ? "]" : "}")) {
      if (depth > kMaxDepth ||
          !(array ? ReadValue(key, depth + 1) : ReadPair(key, depth + 1))) {
        return false;
      }
      Take(",");
    }
    return true;
  }

  // Reads a string, or else the text before any of `stops`.
  bool ReadText(std::string_view stops, std::string& text) {
    SkipSpace();
    for (const std::string_view quote : {R"(""")", "'''", "\"", "'"}) {
      if (absl::ConsumePrefix(&rest_, quote)) return ReadString(quote, text);
    }
    const size_t end = rest_.find_first_of(stops);
    text = Trim(rest_.substr(0, end));
    Skip(end);
    return !text.empty();
  }

  bool ReadString(std::string_view quote, std::string& text) {
    const bool escapes = quote[0] == '"';
    size_t end = 0;
    while (end < rest_.size() && !rest_.substr(end).starts_with(quote)) {
      if (quote.size() == 1 && rest_[end] == '\n') return false;
      end += escapes && rest_[end] == '\\' ? 2 : 1;
    }
    if (end >= rest_.size()) return false;
    // A long string may end in quotes of its own.
    while (quote.size() > 1 && rest_.substr(end + 1).starts_with(quote)) ++end;
    const std::string_view spelled = rest_.substr(0, end);
    if (!escapes || !absl::CUnescape(spelled, &text)) text = spelled;
    Skip(end + quote.size());
    return true;
  }

  const std::string_view text_;
  std::string_view rest_;
  SettingValues values_;
};

void Collect(const JsonText& json, const JsonText::Node& node, SettingKey key,
             SettingValues& values) {
  if (json.IsObject(node)) {
    key.emplace_back();
    for (const JsonText::Node& member : json.Children(node)) {
      key.back() = member.key;
      Collect(json, member, key, values);
    }
    return;
  }
  std::vector<std::string>& value = values[key] = {};
  for (const auto& item :
       json.IsArray(node) ? json.Children(node) : std::vector{node}) {
    value.push_back(json.Value(item));
  }
}

}  // namespace

absl::StatusOr<SettingValues> ReadSettingValues(const std::string& path) {
  absl::StatusOr<std::string> text =
      Attempt([&] { return ReadFile(path).value_or(""); });
  if (!text.ok()) return text.status();
  if (path.ends_with(".toml")) return ParseToml(*text);
  SettingValues values;
  if (Trim(*text).empty()) return values;
  const absl::StatusOr<JsonText> json =
      JsonText::Parse(*std::move(text), /*allow_comments=*/true);
  if (!json.ok()) return json.status();
  Collect(*json, json->Root(), {}, values);
  return values;
}

absl::StatusOr<SettingValues> ParseToml(std::string_view text) {
  return TomlReader(absl::StripPrefix(text, kByteOrderMark)).Read();
}

}  // namespace erun::status::agents
