#include "server/store/postgres/listener.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "server/base/log.h"
#include "server/store/postgres/connection.h"

namespace erun::status::postgres {

Listener::Listener(std::string url, Events events)
    : url_(std::move(url)),
      events_(std::move(events)),
      thread_([this] { Work(); }) {}

Listener::~Listener() {
  stop_.Notify();
  thread_.join();
}

void Listener::Work() {
  do {
    const absl::Status status = ListenOnce();
    if (!status.ok() && !std::exchange(warned_, true)) {
      LogWarning(
          absl::StrCat("watches poll until the database can be listened "
                       "to again: ",
                       status.message()));
    }
  } while (!stop_.WaitForNotificationWithTimeout(absl::Milliseconds(500)));
}

absl::Status Listener::ListenOnce() {
  const auto opened = Connection::Open(url_);
  if (!opened.ok()) return opened.status();
  Connection& connection = **opened;
  absl::Status status;
  {
    const auto timer = watchdog_.Time(connection);
    // The payload is what the schema's announce() writes.
    status = connection.Listen("erun_status", [this](std::string_view payload) {
      std::pair<std::string, std::string> words =
          absl::StrSplit(payload, absl::MaxSplits(' ', 1));
      events_.changed({.tenant = std::move(words.second),
                       .environment = std::move(words.first)});
    });
  }
  if (!status.ok()) return status;
  warned_ = false;
  events_.listening(true);
  while (status.ok() && !stop_.HasBeenNotified()) status = connection.Receive();
  events_.listening(false);
  return status;
}

}  // namespace erun::status::postgres
