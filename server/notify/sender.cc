#include "server/notify/sender.h"

#include <arpa/inet.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include <chrono>
#include <cstring>
#include <memory>
#include <optional>
#include <string_view>
#include <system_error>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "server/base/text.h"
#include "server/base/utf8.h"
#include "server/notify/payload.h"
#include "server/observe/child.h"
#include "server/remote/curl.h"

namespace erun::status::notify {
namespace {

std::optional<IpAddress> AddressOf(const curl_sockaddr& peer) {
  const sockaddr* address = &peer.addr;
  const void* bytes = nullptr;
  if (peer.family == AF_INET) {
    bytes = &reinterpret_cast<const sockaddr_in*>(address)->sin_addr;
  }
  if (peer.family == AF_INET6) {
    bytes = &reinterpret_cast<const sockaddr_in6*>(address)->sin6_addr;
  }
  char text[INET6_ADDRSTRLEN];
  if (bytes == nullptr ||
      inet_ntop(peer.family, bytes, text, sizeof text) == nullptr) {
    return std::nullopt;
  }
  return ParseIpAddress(text);
}

// Judges each address as it is about to be connected to, so that no answer of
// DNS can get round the rule.
struct Guard {
  static curl_socket_t Open(void* self, curlsocktype, curl_sockaddr* peer) {
    Guard& guard = *static_cast<Guard*>(self);
    const std::optional<IpAddress> address = AddressOf(*peer);
    if (!address) return CURL_SOCKET_BAD;
    if (const std::string_view why =
            guard.rule.Refusal(*address, guard.encrypted);
        !why.empty()) {
      guard.refusal = why;
      return CURL_SOCKET_BAD;
    }
    guard.passed = true;
    return socket(peer->family, peer->socktype | SOCK_CLOEXEC, peer->protocol);
  }

  const AddressRule& rule;
  bool encrypted;
  bool passed = false;
  std::string_view refusal;
};

// Only the status matters, so the transfer ends where a body begins.
size_t RefuseBody(char*, size_t, size_t, void*) { return CURL_WRITEFUNC_ERROR; }

// Gives nothing if it was stopped.
std::optional<CURLcode> Perform(CURL* curl, const std::stop_token& stop) {
  const std::unique_ptr<CURLM, decltype(&curl_multi_cleanup)> multi(
      curl_multi_init(), curl_multi_cleanup);
  if (curl_multi_add_handle(multi.get(), curl) != CURLM_OK) {
    return CURLE_FAILED_INIT;
  }
  const absl::Cleanup remove = [&] {
    curl_multi_remove_handle(multi.get(), curl);
  };
  const std::stop_callback wake(stop, [&] { curl_multi_wakeup(multi.get()); });
  while (!stop.stop_requested()) {
    int count = 0;
    if (curl_multi_perform(multi.get(), &count) != CURLM_OK) {
      return CURLE_FAILED_INIT;
    }
    if (const CURLMsg* ended = curl_multi_info_read(multi.get(), &count)) {
      return ended->data.result;
    }
    curl_multi_poll(multi.get(), nullptr, 0, 1000, nullptr);
  }
  return std::nullopt;
}

Sent Answered(long status, absl::Duration retry_after) {
  if (status / 100 == 2) return {};
  const char* hint = status / 100 == 3 ? ", a redirect, which is not followed"
                     : status == 401 || status == 403
                         ? ": check the URL's credentials"
                     : status == 404 || status == 410 ? ": check the URL"
                     : status == 429                  ? ": too many requests"
                                                      : "";
  return {absl::StrCat("the receiver answered with HTTP status ", status, hint),
          status == 400 || status == 410 || status == 413 || status == 422,
          retry_after};
}

// libcurl's longer messages name the host.
std::string Unanswered(CURL* curl, CURLcode code) {
  long error = 0;
  curl_easy_getinfo(curl, CURLINFO_OS_ERRNO, &error);
  switch (code) {
    case CURLE_OPERATION_TIMEDOUT:
      return "no answer within " + absl::FormatDuration(kSendTimeout);
    case CURLE_COULDNT_RESOLVE_HOST:
      return "the URL's host name does not resolve";
    case CURLE_COULDNT_CONNECT:
      if (error == 0) return "cannot connect";
      return "cannot connect: " +
             std::generic_category().message(static_cast<int>(error));
    case CURLE_PEER_FAILED_VERIFICATION:
      return "the receiver's TLS certificate is not trusted, or is for another "
             "name";
    default:
      return curl_easy_strerror(code);
  }
}

Sent Post(const Payload& payload, const Destination& destination,
          const AddressRule& rule, const std::stop_token& stop) {
  curl_slist* headers =
      curl_slist_append(nullptr, "Content-Type: application/json");
  const absl::Cleanup free_headers = [&headers] {
    curl_slist_free_all(headers);
  };
  for (const std::string& header : payload.headers) {
    headers = curl_slist_append(headers, header.c_str());
  }
  Guard guard = {rule, destination.encrypted()};
  const Curl request = NewRequest(destination.address, kSendTimeout);
  CURL* curl = request.get();
  curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
  curl_easy_setopt(curl, CURLOPT_POSTFIELDS, payload.json.c_str());
  curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, RefuseBody);
  curl_easy_setopt(curl, CURLOPT_OPENSOCKETFUNCTION, Guard::Open);
  curl_easy_setopt(curl, CURLOPT_OPENSOCKETDATA, &guard);
  // Behind a proxy, the guard would see only the proxy.
  if (rule.public_only || !guard.encrypted) {
    curl_easy_setopt(curl, CURLOPT_PROXY, "");
  }

  const std::optional<CURLcode> code = Perform(curl, stop);
  long status = 0;
  curl_off_t retry_after = 0;
  curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
  curl_easy_getinfo(curl, CURLINFO_RETRY_AFTER, &retry_after);
  if (status >= 200) return Answered(status, absl::Seconds(retry_after));
  if (!code) return {"the server is stopping"};
  if (!guard.passed && !guard.refusal.empty()) {
    return {std::string(guard.refusal)};
  }
  return {Unanswered(curl, *code)};
}

Sent Run(const Payload& payload, const std::string& program,
         const std::stop_token& stop) {
  const Outcome outcome = RunChild(
      {program}, {std::chrono::steady_clock::now(), kSendTimeout, stop},
      payload.json);
  if (outcome.ok()) return {};
  if (outcome.err.empty()) return {outcome.failure};
  return {absl::StrCat(outcome.failure, ": ",
                       Printable(FirstBytes(outcome.err, 200)))};
}

}  // namespace

Sent Send(const v1::Notification& notification, const Destination& destination,
          const AddressRule& rule, const std::stop_token& stop) {
  const Payload payload = PayloadOf(notification, destination, absl::Now());
  return destination.kind == v1::DESTINATION_KIND_COMMAND
             ? Run(payload, destination.address, stop)
             : Post(payload, destination, rule, stop);
}

}  // namespace erun::status::notify
