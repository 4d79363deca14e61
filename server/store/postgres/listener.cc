#include "server/store/postgres/listener.h"

#include <chrono>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/time/time.h"
#include "server/base/log.h"
#include "server/store/postgres/connection.h"

namespace erun::status::postgres {
namespace {

// A connection that has gone dead sounds like one with no news, until asked.
constexpr std::chrono::seconds kPingPeriod(5);

}  // namespace

Listener::Listener(std::string url, Changed changed)
    : url_(std::move(url)),
      changed_(std::move(changed)),
      thread_([this] { Work(); }) {}

Listener::~Listener() {
  stop_.Notify();
  watchdog_.Hurry({});
  thread_.join();
}

void Listener::Work() {
  do {
    const absl::Status status = ListenOnce();
    if (!stop_.HasBeenNotified() && !std::exchange(warned_, true)) {
      LogWarning(absl::StrCat(
          "watches lag until the database can be listened to again: ",
          status.message()));
    }
  } while (!stop_.WaitForNotificationWithTimeout(absl::Milliseconds(500)));
}

absl::Status Listener::ListenOnce() {
  const auto opened = watchdog_.Connect(url_);
  if (!opened.ok()) return opened.status();
  Connection& connection = **opened;
  Watchdog::Alarm alarm = watchdog_.Time(connection);
  // A payload is an environment's name, a space and its tenant.
  absl::Status status =
      connection.Listen("erun_status", [this](std::string_view payload) {
        changed_(payload.substr(payload.find(' ') + 1));
      });
  if (!status.ok()) return status;
  warned_ = false;
  changed_("");
  auto pinged = Watchdog::Clock::now();
  while (status.ok() && !stop_.HasBeenNotified()) {
    alarm = watchdog_.Time(connection);
    if (Watchdog::Clock::now() - pinged < kPingPeriod) {
      status = connection.Receive();
    } else {
      status = connection.RunScript("LISTEN erun_status").status();
      pinged = Watchdog::Clock::now();
    }
  }
  return status;
}

}  // namespace erun::status::postgres
