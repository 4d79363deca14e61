#include "server/resolve/session.h"

#include <string_view>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "server/base/proto_time.h"
#include "server/base/text.h"

namespace erun::status {
namespace {

void ResolveExit(const v1::AISessionReport& last, v1::AISessionStatus& status) {
  if (last.has_exit_code()) status.set_exit_code(last.exit_code());
  const std::string_view reason = Trim(last.exit_reason());
  if (absl::EqualsIgnoreCase(reason, "oom")) {
    status.set_state(v1::AI_SESSION_STATE_OOM_KILLED);
    status.set_reason(
        "the tool's process was killed by an out-of-memory event");
    return;
  }
  status.set_state(v1::AI_SESSION_STATE_EXITED);
  if (!reason.empty()) {
    status.set_reason(reason);
  } else if (last.has_exit_code()) {
    status.set_reason(absl::StrCat("exited with code ", last.exit_code()));
  } else {
    status.set_reason("exited");
  }
}

}  // namespace

v1::AISessionStatus ResolveSession(const v1::AISessionReport& last,
                                   absl::Time at) {
  v1::AISessionStatus status;
  status.set_session_id(last.session_id());
  status.set_tool(last.tool());
  if (at != absl::InfinitePast()) SetTime(at, status.mutable_last_activity());
  switch (last.event()) {
    case v1::AI_SESSION_EVENT_TURN_START:
    case v1::AI_SESSION_EVENT_TOOL_USE:
      status.set_state(v1::AI_SESSION_STATE_BUSY);
      status.set_reason("working");
      break;
    case v1::AI_SESSION_EVENT_TURN_END:
      status.set_state(v1::AI_SESSION_STATE_AWAITING_INPUT);
      status.set_reason(
          "finished its turn and is waiting for your next message");
      break;
    case v1::AI_SESSION_EVENT_NOTIFY:
      status.set_state(v1::AI_SESSION_STATE_AWAITING_INPUT);
      status.set_reason(
          "is waiting on you: a permission or a question is pending");
      break;
    case v1::AI_SESSION_EVENT_EXIT:
      ResolveExit(last, status);
      break;
    default:
      status.set_state(v1::AI_SESSION_STATE_IDLE);
      status.set_reason("no AI session activity recorded for this id");
  }
  return status;
}

v1::WaitReason WaitReasonOf(v1::AISessionEvent event) {
  // A bare `notify` does not say whether it is a permission or a question.
  return event == v1::AI_SESSION_EVENT_TURN_END ? v1::WAIT_REASON_FINISHED
                                                : v1::WAIT_REASON_UNSPECIFIED;
}

}  // namespace erun::status
