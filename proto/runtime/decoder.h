// Fills any message from JSON or from a URL's text, by reflection. Requests and
// stored files are small, so this need not be generated.
#ifndef PROTO_RUNTIME_DECODER_H_
#define PROTO_RUNTIME_DECODER_H_

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "google/protobuf/descriptor.h"
#include "google/protobuf/message.h"

namespace erun::json {

// How deeply JSON may nest.
inline constexpr size_t kMaxDepth = 64;

enum class Source : uint8_t {
  // As Go reads it: keys match in any case, and unknown ones are ignored.
  kFile,
  // The same, and what follows the first value is ignored.
  kHttpBody,
  // Keys are exactly the fields' argument names, and others are refused.
  kToolArguments,
};

// Merges the object in `json` into `message`. `null`, a blank enum value and
// the zero instant leave a field unset. The error is InvalidArgument, and names
// the key.
absl::Status Decode(std::string_view json, google::protobuf::Message* message,
                    Source source = Source::kFile);

// Sets a singular string, bool, integer or enum from a path or query value.
absl::Status SetFromText(const google::protobuf::FieldDescriptor& field,
                         std::string_view text,
                         google::protobuf::Message* message);

// Returns the number of the value with this spelling, or InvalidArgument:
// `NAME must be one of a, b; got "c"`.
absl::StatusOr<int> ParseEnum(const google::protobuf::EnumDescriptor& type,
                              std::string_view spelling, std::string_view name);
inline absl::StatusOr<int> ParseEnum(
    const google::protobuf::EnumDescriptor* type, std::string_view spelling,
    std::string_view name) {
  return ParseEnum(*type, spelling, name);
}

}  // namespace erun::json

#endif  // PROTO_RUNTIME_DECODER_H_
