// erun's JSON files and agents' payloads, without protobuf.
#ifndef SERVER_HOME_JSON_H_
#define SERVER_HOME_JSON_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "server/base/instant.h"

namespace boost::json {
class value;
}  // namespace boost::json

namespace erun::status {

// The members of one object, read as erun reads them: keys match in any letter
// case, null is unset, and bytes that are not UTF-8 become U+FFFD.
class JsonObject {
 public:
  enum class Type : uint8_t { kNull, kBool, kNumber, kString, kArray, kObject };

  JsonObject() = default;

  // All of these throw StoreError for bad JSON or a value of another type.
  explicit JsonObject(std::string_view text);
  std::string String(std::string_view key) const;
  std::optional<int64_t> Integer(std::string_view key) const;
  bool Bool(std::string_view key) const;
  std::optional<Instant> Time(std::string_view key) const;
  std::optional<JsonObject> Object(std::string_view key) const;
  std::vector<JsonObject> Objects(std::string_view key) const;
  std::vector<std::pair<std::string, JsonObject>> Entries() const;

  // A missing member is kNull.
  Type TypeOf(std::string_view key) const;

  // A string's value or anything else's JSON; empty if it is unset.
  std::string_view Text(std::string_view key) const;

  // The string or boolean at a path of keys, such as `a.b`, where a list stands
  // for its first element. Empty for anything else. Of several paths, such as
  // `a.b|c`, the first that has one counts.
  std::string TextAt(std::string_view paths) const;

 private:
  struct Member {
    std::string key;
    Type type;
    std::string text;
  };

  void Take(const boost::json::value& object);
  const Member* Find(std::string_view key) const;
  const Member* Find(std::string_view key, Type type) const;

  std::vector<Member> members_;
};

// Writes an object in erun's layout. A zero or empty value is left out.
class JsonBuilder {
 public:
  JsonBuilder& String(std::string_view key, std::string_view value);
  JsonBuilder& Integer(std::string_view key, int64_t value);
  JsonBuilder& Bool(std::string_view key, bool value);
  JsonBuilder& Time(std::string_view key, const std::optional<Instant>& value);
  JsonBuilder& Objects(std::string_view key,
                       const std::vector<JsonBuilder>& values);

  // These two always write the member.
  JsonBuilder& Object(std::string_view key, const JsonBuilder& value);
  JsonBuilder& Raw(std::string_view key, std::string_view text);

  // Neither has a final newline.
  std::string Text() const;
  static std::string Array(const std::vector<JsonBuilder>& values);

 private:
  std::string members_;
};

}  // namespace erun::status

#endif  // SERVER_HOME_JSON_H_
