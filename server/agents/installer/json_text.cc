#include "server/agents/installer/json_text.h"

#include <algorithm>
#include <boost/json/parse.hpp>
#include <boost/json/parser.hpp>
#include <boost/json/serialize.hpp>
#include <string>
#include <string_view>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"

namespace erun::status::cli {
namespace {

constexpr std::string_view kSpace = " \t\r\n";
constexpr std::string_view kByteOrderMark = "\ufeff";

// As lenient as JavaScript, since nothing is written back from the result.
boost::json::parse_options Options() {
  boost::json::parse_options options;
  options.max_depth = 64;
  options.allow_invalid_utf8 = true;
  options.allow_invalid_utf16 = true;
  return options;
}

size_t StartOf(std::string_view text) {
  return text.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0;
}

}  // namespace

absl::StatusOr<JsonText> JsonText::Parse(std::string text) {
  const size_t start = StartOf(text);
  boost::json::parser parser({}, Options());
  boost::system::error_code error;
  const size_t read = parser.write(std::string_view(text).substr(start), error);
  if (!error) return JsonText(std::move(text));
  const std::string_view good = std::string_view(text).substr(0, start + read);
  return absl::InvalidArgumentError(absl::StrCat(
      "line ", std::ranges::count(good, '\n') + 1, ": ",
      text[good.size()] == '/' ? "JSON has no comments" : error.message()));
}

std::string JsonText::Quoted(std::string_view text) {
  return boost::json::serialize(text);
}

JsonText::Node JsonText::Root() const {
  const size_t start = SkipSpace(StartOf(text_));
  return {.begin = start, .value = start};
}

std::vector<JsonText::Node> JsonText::Children(const Node& node) const {
  std::vector<Node> children;
  if (!IsObject(node) && !IsArray(node)) return children;
  size_t next = SkipSpace(node.value + 1);
  while (text_[next] != '}' && text_[next] != ']') {
    Node child = {.begin = next, .value = next};
    if (IsObject(node)) {
      child.key = Value(child);
      child.value = SkipSpace(SkipSpace(EndOf(next)) + 1);
    }
    next = SkipSpace(EndOf(child.value));
    if (text_[next] == ',') next = SkipSpace(next + 1);
    children.push_back(std::move(child));
  }
  return children;
}

std::optional<JsonText::Node> JsonText::Member(const Node& object,
                                               std::string_view key) const {
  std::optional<Node> found;
  for (Node& child : Children(object)) {
    if (child.key == key) found = std::move(child);
  }
  return found;
}

std::string JsonText::Value(const Node& node) const {
  std::string json = text_.substr(node.value, EndOf(node.value) - node.value);
  if (!json.starts_with('"')) return json;
  return std::string(boost::json::parse(json, {}, Options()).as_string());
}

JsonText::Node JsonText::Append(const Node& container, std::string_view key,
                                std::string_view json) {
  const std::vector<Node> top = Children(Root());
  std::string step = top.empty() ? "" : IndentAt(top.front().begin);
  if (step.empty()) step = "  ";
  const std::string outer =
      (text_.find("\r\n") == std::string::npos ? "\n" : "\r\n") +
      IndentAt(container.value);
  const std::string inner = outer + step;
  const std::string child =
      absl::StrCat(inner, IsObject(container) ? Quoted(key) + ": " : "",
                   absl::StrReplaceAll(json, {{"\n", inner}, {"\t", step}}));

  const std::vector<Node> siblings = Children(container);
  if (siblings.empty()) {
    const size_t inside = container.value + 1;
    text_.replace(inside, SkipSpace(inside) - inside, child + outer);
  } else {
    text_.insert(EndOf(siblings.back().value), ',' + child);
  }
  return Children(container).back();
}

void JsonText::Remove(const Node& container, const Node& child) {
  // With the comma before it, or else the one after it.
  size_t begin = text_.find_last_not_of(kSpace, child.begin - 1);
  size_t end = EndOf(child.value);
  if (begin == container.value) {
    end = SkipSpace(end);
    const bool more = text_[end] == ',';
    begin = more ? child.begin : begin + 1;
    if (more) end = SkipSpace(end + 1);
  } else {
    begin = text_.find_last_not_of(kSpace, begin - 1) + 1;
  }
  text_.erase(begin, end - begin);
}

size_t JsonText::EndOf(size_t value) const {
  boost::json::parser parser({}, Options());
  const size_t read = parser.write_some(std::string_view(text_).substr(value));
  return text_.find_last_not_of(kSpace, value + read - 1) + 1;
}

size_t JsonText::SkipSpace(size_t from) const {
  return text_.find_first_not_of(kSpace, from);
}

std::string JsonText::IndentAt(size_t position) const {
  const size_t line = text_.rfind('\n', position) + 1;
  return text_.substr(line, text_.find_first_not_of(" \t", line) - line);
}

}  // namespace erun::status::cli
