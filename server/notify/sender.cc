// Delivers notifications. HTTP requests run concurrently through libcurl's
// multi interface, and commands run on a thread pool. Error messages never
// contain the URL, which may be a secret.
//
// The address rule says which IP addresses may be contacted.
#include "server/notify/sender.h"

#include <arpa/inet.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include <algorithm>
#include <chrono>
#include <map>
#include <memory>
#include <optional>
#include <string_view>
#include <system_error>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "server/base/text.h"
#include "server/base/utf8.h"
#include "server/observe/child.h"
#include "server/platform/socket.h"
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

// Applies the address rule in libcurl's open-socket callback. Checking the
// address that is really connected to means that DNS rebinding cannot bypass
// the rule.
struct AddressGuard {
  static curl_socket_t Open(void* self, curlsocktype, curl_sockaddr* peer) {
    AddressGuard& guard = *static_cast<AddressGuard*>(self);
    const std::optional<IpAddress> address = AddressOf(*peer);
    if (!address) return CURL_SOCKET_BAD;
    if (const std::string_view why =
            guard.rule.Refusal(*address, guard.encrypted);
        !why.empty()) {
      guard.refusal = why;
      return CURL_SOCKET_BAD;
    }
    guard.passed = true;
    return OpenSocket(peer->family, peer->socktype, peer->protocol);
  }

  const AddressRule& rule;
  bool encrypted;
  // Whether the rule allowed any of the host's addresses.
  bool passed = false;
  std::string_view refusal;
};

// Converts an HTTP response to the attempt's result. `body` is the start of the
// response's body.
SendResult ResultOfResponse(v1::DestinationKind kind, long status,
                            std::string_view body, absl::Duration retry_after) {
  if (status / 100 == 2) return {};
  std::string hint = status / 100 == 3 ? ", a redirect, which is not followed"
                     : status == 401 || status == 403
                         ? ": check the URL's credentials"
                     : status == 404 || status == 410 ? ": check the URL"
                     : status == 429                  ? ": too many requests"
                                                      : "";
  // Slack names the cause in one word, such as `channel_is_archived`. Any other
  // body may repeat the URL, and is never shown.
  const bool is_slack = kind == v1::DESTINATION_KIND_SLACK;
  if (is_slack && !body.empty() && body.size() <= 64 &&
      body.find_first_not_of("abcdefghijklmnopqrstuvwxyz_") == body.npos) {
    hint = absl::StrCat(": ", body);
  }
  // kRefused pauses the destination, kRejected drops only this notification,
  // and kFailed is retried.
  const SendResult::Result result =
      status == 410 || (is_slack && (status == 403 || status == 404))
          ? SendResult::kRefused
      : status == 400 || status == 413 || status == 422 ? SendResult::kRejected
                                                        : SendResult::kFailed;
  return {result,
          absl::StrCat("the receiver answered with HTTP status ", status, hint),
          retry_after};
}

// Describes a request that got no response. libcurl's detailed messages are not
// used, because they name the host.
std::string DescribeCurlError(CURL* curl, CURLcode code) {
  long error = 0;
  curl_easy_getinfo(curl, CURLINFO_OS_ERRNO, &error);
  switch (code) {
    case CURLE_OPERATION_TIMEDOUT:
      return "no answer within " + absl::FormatDuration(Sender::kTimeout);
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

SendResult Cancelled() {
  return {SendResult::kCancelled, "the server is stopping"};
}

SendResult RunCommand(const std::string& program, const std::string& input,
                      const std::stop_token& stop) {
  const Outcome outcome = RunChild(
      {program}, {std::chrono::steady_clock::now(), Sender::kTimeout, stop},
      input);
  if (outcome.ok()) return {};
  if (stop.stop_requested()) return Cancelled();
  if (outcome.err.empty()) return {SendResult::kFailed, outcome.failure};
  return {SendResult::kFailed,
          absl::StrCat(outcome.failure, ": ",
                       Printable(FirstBytes(outcome.err, 200)))};
}

}  // namespace

// One HTTP request.
class Sender::Request {
 public:
  Request(Payload payload, const Destination& destination,
          const AddressRule& rule, OnSent done)
      : payload_(std::move(payload)),
        kind_(destination.kind),
        guard_{rule, destination.encrypted()},
        curl_(NewRequest(payload_.url, kTimeout)),
        done_(std::move(done)) {
    for (const std::string& header : payload_.headers) {
      curl_slist_append(headers_, header.c_str());
    }
    CURL* curl = curl_.get();
    if (payload_.is_delete) {
      curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, "DELETE");
    } else {
      curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers_);
      curl_easy_setopt(curl, CURLOPT_POSTFIELDS, payload_.json.c_str());
    }
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, TakeBody);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, &body_);
    curl_easy_setopt(curl, CURLOPT_OPENSOCKETFUNCTION, AddressGuard::Open);
    curl_easy_setopt(curl, CURLOPT_OPENSOCKETDATA, &guard_);
    curl_easy_setopt(curl, CURLOPT_FORBID_REUSE, 1L);
    // Without this option, ending a request waits for its DNS lookup, which
    // delays all the other requests.
    curl_easy_setopt(curl, CURLOPT_QUICK_EXIT, 1L);
    // Bypass any proxy when the address matters, because the guard would see
    // only the proxy's address.
    if (rule.public_only || !guard_.encrypted) {
      curl_easy_setopt(curl, CURLOPT_PROXY, "");
    }
  }
  Request(const Request&) = delete;
  ~Request() { curl_slist_free_all(headers_); }

  CURL* curl() const { return curl_.get(); }

  // `code` is empty if the request was cancelled.
  void Finish(std::optional<CURLcode> code) {
    long status = 0;
    curl_off_t retry_after = 0;
    curl_easy_getinfo(curl(), CURLINFO_RESPONSE_CODE, &status);
    curl_easy_getinfo(curl(), CURLINFO_RETRY_AFTER, &retry_after);
    if (status >= 200) {
      return done_(ResultOfResponse(kind_, status, Trim(body_),
                                    absl::Seconds(retry_after)));
    }
    if (!code) return done_(Cancelled());
    const bool is_forbidden = !guard_.passed && !guard_.refusal.empty();
    done_({SendResult::kFailed, is_forbidden
                                    ? std::string(guard_.refusal)
                                    : DescribeCurlError(curl(), *code)});
  }

 private:
  // Keeps the start of the body, and ends the transfer there.
  static size_t TakeBody(char* bytes, size_t /*one*/, size_t size, void* body) {
    static_cast<std::string*>(body)->assign(bytes, std::min<size_t>(size, 128));
    return CURL_WRITEFUNC_ERROR;
  }

  const Payload payload_;
  const v1::DestinationKind kind_;
  curl_slist* const headers_ =
      curl_slist_append(nullptr, "Content-Type: application/json");
  AddressGuard guard_;
  std::string body_;
  const Curl curl_;
  OnSent done_;
};

Sender::Sender(AddressRule rule)
    : rule_(std::move(rule)),
      job_(Scheduler::Shared(), "sender", [this] { return RunRequests(); }) {}

Sender::~Sender() { Stop(); }

void Sender::Send(const Message& message, const Destination& destination,
                  OnSent done) {
  Payload payload = PayloadOf(message, destination, absl::Now());
  if (destination.kind == v1::DESTINATION_KIND_COMMAND) {
    return commands_.Post(
        [this, program = destination.address, input = std::move(payload.json),
         done = std::move(done)](const absl::Status& admitted) mutable {
          done(admitted.ok() ? RunCommand(program, input, stop_.get_token())
                             : Cancelled());
        });
  }
  auto request = std::make_unique<Request>(std::move(payload), destination,
                                           rule_, std::move(done));
  absl::ReleasableMutexLock lock(mutex_);
  if (stop_.stop_requested()) {
    lock.Release();
    return request->Finish(std::nullopt);
  }
  new_requests_.push_back(std::move(request));
  if (multi_ == nullptr) multi_.reset(curl_multi_init(), curl_multi_cleanup);
  curl_multi_wakeup(multi_.get());
  job_.Wake();
}

void Sender::Stop() {
  {
    const absl::MutexLock lock(mutex_);
    stop_.request_stop();
    if (multi_ != nullptr) curl_multi_wakeup(multi_.get());
  }
  commands_.Stop();
  job_.AwaitIdle(absl::InfiniteDuration());
}

// Drives the HTTP requests until none is left. Send() wakes this job again.
NextRun Sender::RunRequests() {
  CURLM* multi = nullptr;
  {
    const absl::MutexLock lock(mutex_);
    multi = multi_.get();
  }
  std::map<CURL*, std::unique_ptr<Request>> active;
  const auto finish = [&](CURL* curl, std::optional<CURLcode> code) {
    curl_multi_remove_handle(multi, curl);
    active.extract(curl).mapped()->Finish(code);
  };
  while (true) {
    absl::ReleasableMutexLock lock(mutex_);
    auto added = std::exchange(new_requests_, {});
    lock.Release();
    for (std::unique_ptr<Request>& request : added) {
      CURL* curl = request->curl();
      active[curl] = std::move(request);
      if (curl_multi_add_handle(multi, curl) != CURLM_OK) {
        finish(curl, CURLE_FAILED_INIT);
      }
    }
    while (stop_.stop_requested() && !active.empty()) {
      finish(active.begin()->first, std::nullopt);
    }
    int count = 0;
    curl_multi_perform(multi, &count);
    while (const CURLMsg* ended = curl_multi_info_read(multi, &count)) {
      finish(ended->easy_handle, ended->data.result);
    }
    if (active.empty()) return {};
    curl_multi_poll(multi, nullptr, 0, /*timeout_ms=*/1000, nullptr);
  }
}

}  // namespace erun::status::notify
