// A YAML document as a tree of bounded size, made from yaml-cpp's events.
#ifndef SERVER_OBSERVE_YAML_TREE_H_
#define SERVER_OBSERVE_YAML_TREE_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace erun::status {

struct YamlNode {
  enum Kind : uint8_t { kNull, kScalar, kSequence, kMap };

  Kind kind = kNull;
  int line = 0;      // From 1.
  std::string text;  // A scalar's.
  // A map's keys and values alternate. An alias shares its anchor's node.
  std::vector<std::shared_ptr<const YamlNode>> children;
  // What the node amounts to with its aliases written out.
  size_t bytes = 0;
  size_t depth = 0;
};

// Parses the first document. An error gives the line, and none of its text,
// which may be a secret.
absl::StatusOr<std::shared_ptr<const YamlNode>> ParseYaml(
    std::string_view text);

}  // namespace erun::status

#endif  // SERVER_OBSERVE_YAML_TREE_H_
