// Parses a YAML document into a tree, using yaml-cpp's event parser. Size and
// depth are limited as if every alias were expanded, so that a small file
// cannot describe a huge tree.
#include "server/observe/yaml_tree.h"

#include <yaml-cpp/emitterstyle.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <map>
#include <memory>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"

namespace erun::status {
namespace {

constexpr size_t kMaxDepth = 64;
constexpr size_t kMaxExpandedBytes = 4 << 20;
constexpr size_t kBytesPerNode = 32;

// Returns the keys that are indented with a tab, by zero-based line number.
// They are detected here because yaml-cpp treats such a key as unindented, or
// reports an error on a later line.
std::map<int, std::string_view> TabbedKeys(std::string_view text) {
  std::map<int, std::string_view> keys;
  int number = 0;
  for (const std::string_view line : absl::StrSplit(text, '\n')) {
    const size_t start = line.find_first_not_of(" \t");
    if (start != std::string_view::npos && line.find('\t') < start &&
        line[start] != '#') {
      const size_t end =
          line.find_first_not_of("abcdefghijklmnopqrstuvwxyz_", start);
      const bool named = end != std::string_view::npos && line[end] == ':';
      keys[number] = named ? line.substr(start, end - start) : "the line";
    }
    ++number;
  }
  return keys;
}

class TreeBuilder : public YAML::EventHandler {
 public:
  using Node = std::shared_ptr<const YamlNode>;

  explicit TreeBuilder(std::string_view text) : tabbed_(TabbedKeys(text)) {}

  Node root() const { return root_; }

  // Says what is wrong with a line's indentation, if anything.
  std::string TabProblem(int line) const {
    const auto found = tabbed_.find(line);
    return found == tabbed_.end()
               ? ""
               : absl::StrCat(found->second,
                              " is indented with a tab, and YAML needs spaces");
  }

  void OnDocumentStart(const YAML::Mark&) override {}
  void OnDocumentEnd() override {}

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    Open(YamlNode::kNull, mark, anchor);
    Close();
  }
  void OnScalar(const YAML::Mark& mark, const std::string&,
                YAML::anchor_t anchor, const std::string& value) override {
    YamlNode& node = Open(YamlNode::kScalar, mark, anchor);
    node.text = value;
    node.bytes += value.size();
    Close();
  }
  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end()) {
      throw YAML::Exception(mark, "an anchor contains itself");
    }
    Add(found->second, mark);
  }
  void OnSequenceStart(const YAML::Mark& mark, const std::string&,
                       YAML::anchor_t anchor,
                       YAML::EmitterStyle::value style) override {
    Open(YamlNode::kSequence, mark, anchor, style);
  }
  void OnMapStart(const YAML::Mark& mark, const std::string&,
                  YAML::anchor_t anchor,
                  YAML::EmitterStyle::value style) override {
    Open(YamlNode::kMap, mark, anchor, style);
  }
  void OnSequenceEnd() override { Close(); }
  void OnMapEnd() override { Close(); }

 private:
  struct Unfinished {
    YamlNode node;
    YAML::Mark mark;
    YAML::anchor_t anchor;
    bool flow;  // Between brackets, indentation means nothing.
  };

  // Open() pushes a node on the stack of unfinished ones. Close() pops it, and
  // Add() attaches it to its parent and enforces the limits.
  YamlNode& Open(
      YamlNode::Kind kind, const YAML::Mark& mark, YAML::anchor_t anchor,
      YAML::EmitterStyle::value style = YAML::EmitterStyle::Default) {
    if (open_.size() > kMaxDepth) throw TooDeep(mark);
    if (!open_.empty() && !open_.back().flow && tabbed_.contains(mark.line)) {
      throw YAML::Exception(mark, TabProblem(mark.line));
    }
    open_.push_back(
        {{.kind = kind,
          .line = mark.line + 1,
          .bytes = kBytesPerNode,
          .depth = kind == YamlNode::kMap || kind == YamlNode::kSequence},
         mark,
         anchor,
         style == YAML::EmitterStyle::Flow});
    return open_.back().node;
  }

  void Close() {
    Unfinished last = std::move(open_.back());
    open_.pop_back();
    const Node node = std::make_shared<YamlNode>(std::move(last.node));
    if (last.anchor != YAML::NullAnchor) anchors_[last.anchor] = node;
    Add(node, last.mark);
  }

  void Add(const Node& node, const YAML::Mark& mark) {
    if (open_.size() + node->depth > kMaxDepth) throw TooDeep(mark);
    if (open_.empty()) {
      root_ = node;
      return;
    }
    YamlNode& parent = open_.back().node;
    parent.children.push_back(node);
    parent.depth = std::max(parent.depth, node->depth + 1);
    parent.bytes += node->bytes;
    size_t total = 0;
    for (const Unfinished& unfinished : open_) total += unfinished.node.bytes;
    if (total > kMaxExpandedBytes) {
      throw YAML::Exception(mark,
                            "the document is too large once its aliases are "
                            "written out");
    }
  }

  static YAML::Exception TooDeep(const YAML::Mark& mark) {
    return {mark, "values are nested more than 64 deep"};
  }

  const std::map<int, std::string_view> tabbed_;
  std::vector<Unfinished> open_;
  std::map<YAML::anchor_t, Node> anchors_;
  Node root_ = std::make_shared<YamlNode>();
};

}  // namespace

absl::StatusOr<std::shared_ptr<const YamlNode>> ParseYaml(
    std::string_view text) {
  // Work around two faults of yaml-cpp. It does not treat a lone CR as a line
  // break, so normalise line endings. It accepts an unclosed quote unless the
  // file ends in mid-line, so append "\n#". Text with a NUL byte is UTF-16,
  // which these edits would corrupt.
  const std::string normalized =
      absl::StrContains(text, '\0')
          ? std::string(text)
          : absl::StrReplaceAll(text, {{"\r\n", "\n"}, {"\r", "\n"}}) + "\n#";
  std::istringstream input(normalized);
  TreeBuilder builder(normalized);
  try {
    YAML::Parser(input).HandleNextDocument(builder);
    return builder.root();
  } catch (const YAML::Exception& error) {
    if (error.msg == YAML::ErrorMsg::EOF_IN_SCALAR) {
      return absl::InvalidArgumentError("a quote is never closed");
    }
    std::string problem = builder.TabProblem(error.mark.line);
    // Drop the part of the message after a colon, where yaml-cpp quotes the
    // file's possibly secret text.
    if (problem.empty()) problem = error.msg.substr(0, error.msg.find(':'));
    return absl::InvalidArgumentError(
        absl::StrCat("line ", error.mark.line + 1, ": ", problem));
  }
}

}  // namespace erun::status
