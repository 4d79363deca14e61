#include "server/home/json.h"

#include <simdjson.h>
#include <strings.h>

#include <charconv>
#include <ranges>
#include <string>
#include <string_view>

#include "server/base/store_error.h"
#include "server/base/text.h"

namespace erun::status {
namespace {

// On Demand, since the DOM refuses a whole payload for half a surrogate pair,
// which an agent writes whenever it cuts a tool's output short.
namespace ondemand = simdjson::ondemand;
using Type = JsonObject::Type;

template <typename T>
T Checked(simdjson::simdjson_result<T> result) {
  if (result.error() != simdjson::SUCCESS) {
    throw StoreError(StoreError::kMalformed,
                     simdjson::error_message(result.error()));
  }
  return std::move(result).value_unsafe();
}

[[noreturn]] void Refuse(std::string_view key, std::string_view problem) {
  throw StoreError(StoreError::kMalformed,
                   Quote(key) + ' ' + std::string(problem));
}

std::string AsUtf8(std::string_view bytes) {
  if (IsUtf8(bytes)) return std::string(bytes);
  std::string text;
  while (!bytes.empty()) {
    size_t size = 1;
    while (size <= 4 && !IsUtf8(bytes.substr(0, size))) ++size;
    text += size <= 4 ? bytes.substr(0, size) : "\ufffd";
    bytes.remove_prefix(size <= 4 ? size : 1);
  }
  return text;
}

Type TypeOfValue(ondemand::value& value) {
  switch (Checked(value.type())) {
    case ondemand::json_type::array:
      return Type::kArray;
    case ondemand::json_type::object:
      return Type::kObject;
    case ondemand::json_type::string:
      return Type::kString;
    case ondemand::json_type::number:
      return Type::kNumber;
    case ondemand::json_type::boolean:
      return Type::kBool;
    default:
      if (Checked(value.is_null())) return Type::kNull;
      throw StoreError(StoreError::kMalformed, "a value is not JSON");
  }
}

std::string_view TextOf(ondemand::value& value, Type type) {
  if (type == Type::kNull) return "";
  if (type == Type::kBool) return Checked(value.get_bool()) ? "true" : "false";
  if (type != Type::kString) return Trim(Checked(value.raw_json()));
  return Checked(value.get_string(/*allow_replacement=*/true));
}

// Adds a level of indentation to every line but the first.
void AppendIndented(std::string_view text, std::string& out) {
  for (const char c : text) {
    out += c;
    if (c == '\n') out += "  ";
  }
}

}  // namespace

bool IsUtf8(std::string_view text) { return simdjson::validate_utf8(text); }

JsonObject::JsonObject(std::string_view text) {
  const simdjson::padded_string padded(AsUtf8(text));
  ondemand::parser parser;
  ondemand::document document = Checked(parser.iterate(padded));
  for (auto entry : Checked(document.get_object())) {
    ondemand::field field = Checked(entry);
    std::string key(Checked(field.unescaped_key(/*allow_replacement=*/true)));
    const Type type = TypeOfValue(field.value());
    members_.push_back(
        {std::move(key), type, std::string(TextOf(field.value(), type))});
  }
  if (!document.at_end()) {
    throw StoreError(StoreError::kMalformed, "text follows the JSON object");
  }
}

const JsonObject::Member* JsonObject::Find(std::string_view key) const {
  for (const Member& member : members_ | std::views::reverse) {
    if (member.type != Type::kNull && member.key.size() == key.size() &&
        strncasecmp(member.key.data(), key.data(), key.size()) == 0) {
      return &member;
    }
  }
  return nullptr;
}

const JsonObject::Member* JsonObject::Find(std::string_view key,
                                           Type type) const {
  const Member* member = Find(key);
  if (member != nullptr && member->type != type) {
    Refuse(key, "has the wrong type");
  }
  return member;
}

Type JsonObject::TypeOf(std::string_view key) const {
  const Member* member = Find(key);
  return member == nullptr ? Type::kNull : member->type;
}

std::string_view JsonObject::Text(std::string_view key) const {
  const Member* member = Find(key);
  return member == nullptr ? std::string_view() : member->text;
}

std::string JsonObject::String(std::string_view key) const {
  const Member* member = Find(key, Type::kString);
  return member == nullptr ? "" : member->text;
}

std::optional<int64_t> JsonObject::Integer(std::string_view key) const {
  const Member* member = Find(key, Type::kNumber);
  if (member == nullptr) return std::nullopt;
  int64_t value = 0;
  const char* end = member->text.data() + member->text.size();
  const auto parsed = std::from_chars(member->text.data(), end, value);
  if (parsed.ec != std::errc() || parsed.ptr != end) {
    Refuse(key, "is not a 64-bit integer");
  }
  return value;
}

bool JsonObject::Bool(std::string_view key) const {
  const Member* member = Find(key, Type::kBool);
  return member != nullptr && member->text == "true";
}

std::optional<Instant> JsonObject::Time(std::string_view key) const {
  const Member* member = Find(key, Type::kString);
  if (member == nullptr) return std::nullopt;
  const std::optional<Instant> time = Instant::Parse(member->text);
  if (!time) Refuse(key, "is not an RFC 3339 time");
  // Its offset can carry a time past the years that can be written in UTC.
  constexpr int64_t kYear10000 = 253402300800;
  if (time->seconds >= kYear10000) return Instant{kYear10000 - 1, 0};
  return *time > kZeroInstant ? time : std::nullopt;
}

std::optional<JsonObject> JsonObject::Object(std::string_view key) const {
  const Member* member = Find(key, Type::kObject);
  if (member == nullptr) return std::nullopt;
  return JsonObject(member->text);
}

std::vector<JsonObject> JsonObject::Objects(std::string_view key) const {
  const Member* member = Find(key, Type::kArray);
  if (member == nullptr) return {};
  const simdjson::padded_string padded(member->text);
  ondemand::parser parser;
  ondemand::document document = Checked(parser.iterate(padded));
  std::vector<JsonObject> objects;
  for (auto element : Checked(document.get_array())) {
    objects.emplace_back(Checked(element.raw_json()));
  }
  return objects;
}

JsonBuilder& JsonBuilder::String(std::string_view key, std::string_view value) {
  if (value.empty()) return *this;
  simdjson::builder::string_builder quoted;
  quoted.escape_and_append_with_quotes(AsUtf8(value));
  return Raw(key, Checked(quoted.view()));
}

JsonBuilder& JsonBuilder::Integer(std::string_view key, int64_t value) {
  return value == 0 ? *this : Raw(key, std::to_string(value));
}

JsonBuilder& JsonBuilder::Bool(std::string_view key, bool value) {
  return value ? Raw(key, "true") : *this;
}

JsonBuilder& JsonBuilder::Time(std::string_view key,
                               const std::optional<Instant>& value) {
  return value ? String(key, value->Format()) : *this;
}

JsonBuilder& JsonBuilder::Objects(std::string_view key,
                                  const std::vector<JsonBuilder>& values) {
  return values.empty() ? *this : Raw(key, Array(values));
}

std::string JsonBuilder::Array(const std::vector<JsonBuilder>& values) {
  if (values.empty()) return "[]";
  std::string array;
  for (const JsonBuilder& value : values) {
    array += array.empty() ? "[\n  " : ",\n  ";
    AppendIndented(value.Text(), array);
  }
  return array + "\n]";
}

JsonBuilder& JsonBuilder::Object(std::string_view key,
                                 const JsonBuilder& value) {
  return Raw(key, value.Text());
}

JsonBuilder& JsonBuilder::Raw(std::string_view key, std::string_view json) {
  members_ += members_.empty() ? "\n  \"" : ",\n  \"";
  members_.append(key).append("\": ");
  AppendIndented(json, members_);
  return *this;
}

std::string JsonBuilder::Text() const {
  return members_.empty() ? "{}" : '{' + members_ + "\n}";
}

}  // namespace erun::status
