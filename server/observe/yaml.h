#ifndef SERVER_OBSERVE_YAML_H_
#define SERVER_OBSERVE_YAML_H_

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "google/protobuf/message.h"

namespace erun::status {

// Fills an empty `message` as erun's parser fills a struct: a key is a field's
// JSON name in lower case, any scalar makes a string, `<<` merges, a duplicate
// key is an error, and an unknown one is ignored. One that looks like a slip
// adds to `warnings`.
//
// Errors and warnings give the line and the key, but never a value, nor text
// that is far from every known key: it could be the admin token.
absl::Status DecodeYaml(std::string_view text,
                        google::protobuf::Message* message,
                        std::vector<std::string>* warnings);

}  // namespace erun::status

#endif  // SERVER_OBSERVE_YAML_H_
