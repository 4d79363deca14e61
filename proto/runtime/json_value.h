// JSON text as a tree, for what must look into it before it is decoded.
#ifndef PROTO_RUNTIME_JSON_VALUE_H_
#define PROTO_RUNTIME_JSON_VALUE_H_

#include <boost/json/value.hpp>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "google/protobuf/message.h"
#include "proto/runtime/decoder.h"

namespace erun::json {

using Value = boost::json::value;

// The error is InvalidArgument, and says what is wrong with the text.
absl::StatusOr<Value> Parse(std::string_view json,
                            Source source = Source::kFile);

// As Decode(), from what Parse() gave.
absl::Status DecodeParsed(const Value& json, google::protobuf::Message* message,
                          Source source);

// Returns null if `object` is not one, or lacks the key.
const Value& Member(const Value& object, std::string_view key);

}  // namespace erun::json

#endif  // PROTO_RUNTIME_JSON_VALUE_H_
