#include "server/notify/payload.h"

#include <openssl/hmac.h>

#include <string_view>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "erun/status/v1/service.json.h"
#include "proto/runtime/json_writer.h"

namespace erun::status::notify {
namespace {

std::string Signature(std::string_view key, std::string_view content) {
  unsigned char mac[EVP_MAX_MD_SIZE];
  unsigned size = 0;
  HMAC(EVP_sha256(), key.data(), static_cast<int>(key.size()),
       reinterpret_cast<const unsigned char*>(content.data()), content.size(),
       mac, &size);
  return "v1," + absl::Base64Escape({reinterpret_cast<char*>(mac), size});
}

// As Standard Webhooks specifies.
Payload Webhook(const v1::Notification& notification,
                const Destination& destination, absl::Time now) {
  const int64_t timestamp = absl::ToUnixSeconds(now);
  Payload payload = {json::Encode(notification),
                     {absl::StrCat("webhook-id: ", notification.id()),
                      absl::StrCat("webhook-timestamp: ", timestamp)}};
  if (destination.keys.empty()) return payload;
  const std::string content =
      absl::StrCat(notification.id(), ".", timestamp, ".", payload.json);
  std::string& header = payload.headers.emplace_back("webhook-signature:");
  for (const std::string& key : destination.keys) {
    absl::StrAppend(&header, " ", Signature(key, content));
  }
  return payload;
}

std::string Ntfy(const v1::Notification& notification,
                 const std::string& topic) {
  constexpr int kUsual = 3;
  constexpr int kHigh = 4;
  const bool can_wait =
      notification.type() == v1::NOTIFICATION_TYPE_TEST ||
      notification.event().session().wait_reason() == v1::WAIT_REASON_FINISHED;
  json::Writer out;
  const auto member = [&out](std::string_view key, std::string_view value) {
    if (value.empty()) return;
    out.Key(key);
    out.String(value);
  };
  out.Raw("{");
  member("topic", topic);
  member("title", notification.title());
  member("message", notification.message());
  member("click", notification.url());
  // So that a repeat replaces the first on the phone.
  member("sequence_id", notification.id());
  out.Key("priority");
  out.Int(can_wait ? kUsual : kHigh);
  out.Close('}');
  return std::string(out.json());
}

// Mentions and disguised links need `<`, and all other formatting needs mrkdwn.
std::string Slack(const v1::Notification& notification) {
  std::string text =
      absl::StrCat(notification.title(), "\n", notification.message());
  if (!notification.url().empty()) {
    absl::StrAppend(&text, "\n", notification.url());
  }
  json::Writer out;
  out.Raw(
      R"({"mrkdwn":false,"unfurl_links":false,"unfurl_media":false,"text":)");
  out.String(absl::StrReplaceAll(
      text, {{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}}));
  out.Close('}');
  return std::string(out.json());
}

}  // namespace

Payload PayloadOf(const v1::Notification& notification,
                  const Destination& destination, absl::Time now) {
  switch (destination.kind) {
    case v1::DESTINATION_KIND_NTFY:
      return {Ntfy(notification, destination.topic)};
    case v1::DESTINATION_KIND_SLACK:
      return {Slack(notification)};
    case v1::DESTINATION_KIND_COMMAND:
      return {json::Encode(notification) + '\n'};
    default:
      return Webhook(notification, destination, now);
  }
}

}  // namespace erun::status::notify
