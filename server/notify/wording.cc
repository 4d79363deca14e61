#include "server/notify/wording.h"

#include <openssl/sha.h>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/strip.h"
#include "server/base/proto_time.h"
#include "server/base/text.h"
#include "server/base/utf8.h"
#include "server/home/session_id.h"

namespace erun::status::notify {
namespace {

// Returns somebody's text as a short part of one line.
std::string Brief(std::string_view text, size_t max_bytes = 80) {
  std::string line = Printable(ValidUtf8(text));
  if (line.size() <= max_bytes) return line;
  return absl::StrCat(FirstBytes(line, max_bytes), "…");
}

std::string PercentEncoded(std::string_view text) {
  std::string encoded;
  for (const unsigned char c : text) {
    const bool plain =
        absl::ascii_isalnum(c) || c == '-' || c == '_' || c == '.';
    encoded += plain ? absl::StrFormat("%c", c) : absl::StrFormat("%%%02X", c);
  }
  return encoded;
}

std::string_view Predicate(v1::NotificationType type,
                           const v1::SessionOverview& session) {
  if (type == v1::NOTIFICATION_TYPE_CRASHED) return "crashed";
  if (type == v1::NOTIFICATION_TYPE_OOM) return "ran out of memory";
  if (type == v1::NOTIFICATION_TYPE_VANISHED) return "vanished while working";
  switch (session.wait_reason()) {
    case v1::WAIT_REASON_FINISHED:
      return "finished its turn";
    case v1::WAIT_REASON_PERMISSION:
      return "needs a permission";
    case v1::WAIT_REASON_QUESTION:
      return "asks a question";
    case v1::WAIT_REASON_ERROR:
      return "stopped on an error";
    default:
      return "needs you";
  }
}

void DescribeSession(const std::string& place, v1::Notification& notification) {
  const v1::SessionOverview& session = notification.event().session();
  const v1::AISessionStatus& status = session.status();
  std::string_view folder = absl::StripSuffix(session.project(), "/");
  folder.remove_prefix(folder.rfind('/') + 1);
  const std::string& which =
      session.label().empty() ? session.branch() : session.label();
  notification.set_title(
      absl::StrCat(folder.empty() ? place : Brief(folder),
                   which.empty() ? "" : " (" + Brief(which) + ")", ": ",
                   status.tool().empty() ? "an agent" : Brief(status.tool()),
                   " ", Predicate(notification.type(), session)));

  std::string message = absl::StrCat(
      Brief(session.detail(), 200), session.detail().empty() ? "" : "\n",
      "Session ", Brief(ShortId(status.session_id())), " in ", place);
  if (!session.project().empty()) {
    absl::StrAppend(&message, "\n", Brief(session.project(), 200));
  }
  if (!session.branch().empty()) {
    absl::StrAppend(&message, "\nBranch ", Brief(session.branch()));
  }
  if (session.has_terminal()) {
    absl::StrAppend(&message, "\nIn ", Brief(session.terminal().multiplexer()),
                    ", pane ", Brief(session.terminal().pane()));
  }
  if (session.background_tasks() > 0) {
    absl::StrAppend(&message, "\nBackground tasks that still run: ",
                    session.background_tasks());
  }
  if (notification.type() == v1::NOTIFICATION_TYPE_CRASHED) {
    absl::StrAppend(&message, "\nExit status ", status.exit_code());
  }
  if (session.end_reason() == v1::END_REASON_LOST) {
    message += "\nIts container or machine restarted.";
  }
  notification.set_message(message);
}

}  // namespace

std::string Fingerprint(std::string_view text) {
  unsigned char digest[SHA256_DIGEST_LENGTH];
  SHA256(reinterpret_cast<const unsigned char*>(text.data()), text.size(),
         digest);
  return absl::BytesToHexString({reinterpret_cast<char*>(digest), 16});
}

v1::Notification NotificationOf(v1::NotificationType type,
                                const v1::Event& event,
                                std::string_view board) {
  v1::Notification notification;
  // An edge chooses its events' ids, and they are unique only in an
  // environment.
  notification.set_id(
      "msg_" + Fingerprint(absl::StrCat(event.tenant(), "/",
                                        event.environment(), "/", event.id())));
  notification.set_type(type);
  *notification.mutable_timestamp() = event.time();
  *notification.mutable_event() = event;
  if (!board.empty()) {
    notification.set_url(absl::StrCat(board, "/#/environments/",
                                      PercentEncoded(event.tenant()), "/",
                                      PercentEncoded(event.environment())));
  }
  const std::string place =
      Brief(event.tenant()) + '/' + Brief(event.environment());
  if (event.has_session()) {
    DescribeSession(place, notification);
  } else if (type == v1::NOTIFICATION_TYPE_SILENT) {
    notification.set_title(place + ": fell silent while an agent worked");
    notification.set_message(
        "Its machine may be asleep, stopped or cut off. What its agents do now "
        "is unknown.");
  } else {
    notification.set_title(place + ": the deploy failed");
    notification.set_message(
        "Its release needs recovery. The board and `erun-status explain` say "
        "why.");
  }
  return notification;
}

v1::Notification TestNotification(absl::Time now, std::string_view board) {
  v1::Notification notification;
  notification.set_id("msg_" +
                      Fingerprint(absl::StrCat(absl::ToUnixNanos(now))));
  notification.set_type(v1::NOTIFICATION_TYPE_TEST);
  SetTime(now, notification.mutable_timestamp());
  notification.set_title("erun-status: this is a test");
  notification.set_message("Notifications will arrive here.");
  if (!board.empty()) notification.set_url(absl::StrCat(board, "/"));
  return notification;
}

}  // namespace erun::status::notify
