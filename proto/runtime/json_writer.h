// What the generated encoders write with. The bytes equal those of Go's
// encoding/json.
#ifndef PROTO_RUNTIME_JSON_WRITER_H_
#define PROTO_RUNTIME_JSON_WRITER_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <string>
#include <string_view>

#include "absl/container/inlined_vector.h"
#include "google/protobuf/duration.pb.h"
#include "google/protobuf/timestamp.pb.h"

namespace erun::json {

enum class Times : uint8_t {
  kWholeSeconds,  // For what is served: Swift's .iso8601 takes no fractions.
  kExact,         // For what is stored.
};

// Builds one compact JSON value. Each value is followed by a comma, which
// Close() takes back, so no caller tracks which member came first.
class Writer {
 public:
  explicit Writer(Times times = Times::kWholeSeconds) : times_(times) {}

  // Appends text that is already JSON, such as `{` or `"key":`.
  void Raw(std::string_view json) {
    std::memcpy(Reserve(json.size()), json.data(), json.size());
    size_ += json.size();
  }

  void Key(std::string_view key) {
    String(key);
    buffer_[size_ - 1] = ':';
  }

  // Ends an object or an array with `bracket`.
  void Close(char bracket) {
    if (buffer_[size_ - 1] == ',') --size_;
    const char end[] = {bracket, ','};
    Raw({end, sizeof end});
  }

  void Bool(bool value) { value ? Raw("true,") : Raw("false,"); }
  void Int(int64_t value);
  void String(std::string_view value);
  void Time(const google::protobuf::Timestamp& value);
  // The zero instant, for an unset time that must be written.
  void ZeroTime() { Raw(R"("0001-01-01T00:00:00Z",)"); }
  void Nanoseconds(const google::protobuf::Duration& value);

  // The finished value. Valid until the next write.
  std::string_view json() const { return {buffer_.get(), size_ - 1}; }

  // Starts again, keeping the buffer.
  void Clear() { size_ = 0; }

 private:
  char* Reserve(size_t bytes) {
    if (capacity_ - size_ <= bytes) Grow(bytes);
    return buffer_.get() + size_;
  }
  void Grow(size_t bytes);
  // Writes the first character of `rest`, and returns its length.
  size_t Escape(std::string_view rest);

  Times times_;
  std::unique_ptr<char[]> buffer_;
  size_t size_ = 0;
  size_t capacity_ = 0;
};

// Returns a map's entries in byte order of their keys.
template <typename Map>
auto SortedByKey(const Map& map) {
  absl::InlinedVector<const typename Map::value_type*, 8> entries;
  for (const auto& entry : map) entries.push_back(&entry);
  std::ranges::sort(entries,
                    [](auto* a, auto* b) { return a->first < b->first; });
  return entries;
}

// Returns a message as compact JSON. Include its file's .json.h.
template <typename Message>
std::string Encode(const Message& message, Times times = Times::kWholeSeconds) {
  Writer out(times);
  WriteJson(message, out);
  return std::string(out.json());
}

// Returns messages as a compact JSON array.
template <typename Messages>
std::string EncodeArray(const Messages& messages) {
  Writer out;
  out.Raw("[");
  for (const auto& message : messages) WriteJson(message, out);
  out.Close(']');
  return std::string(out.json());
}

// Lays out a Writer's JSON as erun's CLI and files do: two spaces a level, and
// a final newline.
std::string Indent(std::string_view compact);

}  // namespace erun::json

#endif  // PROTO_RUNTIME_JSON_WRITER_H_
