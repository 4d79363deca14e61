// Runs the generated encoders for the tests. Each line of stdin is
// `NAME MESSAGE`, and gives a line of JSON. NAME is a type, or an RPC for its
// HTTP body. MESSAGE is a JSON object, or the wire form in base64.
#include <iostream>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "absl/strings/escaping.h"
#include "absl/strings/str_split.h"
#include "erun/status/v1/environment.json.h"
#include "erun/status/v1/service.json.h"
#include "erun/status/v1/session.json.h"
#include "proto/runtime/decoder.h"

namespace erun::status {
namespace {

using google::protobuf::Message;

struct Codec {
  const Message* prototype;
  json::Method::Encoder write;
};
using Codecs = std::map<std::string_view, Codec>;

template <typename... Types>
Codecs CodecsOf() {
  return {{Types::descriptor()->name(),
           {&Types::default_instance(),
            [](const Message& message, json::Writer& out) {
              WriteJson(static_cast<const Types&>(message), out);
            }}}...};
}

Codecs AllCodecs() {
  // Those that the docs may show, though no RPC returns them.
  Codecs codecs = CodecsOf<v1::AISessionReport, v1::CreateEnvironmentRequest,
                           v1::ErrorBody, v1::Health, v1::IdleStatus,
                           v1::Notification, v1::SessionOverview>();
  for (const json::Method* method : v1::StatusServiceApi::Methods()) {
    const Message& reply = method->response();
    codecs[reply.GetDescriptor()->name()] = {&reply, method->write_response};
    codecs[method->name] = {&reply, method->write_http_body};
  }
  return codecs;
}

absl::Status Parse(std::string_view text, Message* message) {
  if (text.starts_with('{')) return json::Decode(text, message);
  std::string wire;
  return absl::Base64Unescape(text, &wire) && message->ParseFromString(wire)
             ? absl::OkStatus()
             : absl::InvalidArgumentError("not a message in base64");
}

int Run() {
  const Codecs codecs = AllCodecs();
  for (std::string line; std::getline(std::cin, line);) {
    const std::pair<std::string_view, std::string_view> parts =
        absl::StrSplit(line, absl::MaxSplits(' ', 1));
    const auto codec = codecs.find(parts.first);
    if (codec == codecs.end()) {
      std::cerr << "encode.cc does not list " << parts.first << '\n';
      return 1;
    }
    const std::unique_ptr<Message> message(codec->second.prototype->New());
    if (const auto status = Parse(parts.second, message.get()); !status.ok()) {
      std::cerr << status.message() << '\n';
      return 1;
    }
    json::Writer out;
    codec->second.write(*message, out);
    std::cout << out.json() << '\n';
  }
  return 0;
}

}  // namespace
}  // namespace erun::status

int main() { return erun::status::Run(); }
