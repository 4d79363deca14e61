#include "server/store/session_overview.h"

#include "erun/status/v1/session.json.h"
#include "server/agents/evidence.h"
#include "server/base/attempt.h"
#include "server/base/proto_time.h"
#include "server/base/utf8.h"
#include "server/resolve/session.h"
#include "server/store/spelled.h"

namespace erun::status {

// The parser has already made every string of a record valid UTF-8.
v1::SessionOverview ToOverview(const Target& target,
                               const SessionRecord& record) {
  v1::AISessionReport last;
  last.set_session_id(record.id);
  last.set_tool(record.tool);
  last.set_event(Spelled(record.event, v1::AISessionEvent_MAX));
  if (record.exit_code) last.set_exit_code(*record.exit_code);
  last.set_exit_reason(record.exit_reason);

  v1::SessionOverview overview;
  overview.set_tenant(ValidUtf8(target.tenant));
  overview.set_environment(ValidUtf8(target.environment));
  *overview.mutable_status() = ResolveSession(last, ToTime(record.at));
  overview.set_wait_reason(Spelled(record.wait_reason, v1::WaitReason_MAX));
  overview.set_project(record.project);
  if (record.since) SetTime(ToTime(record.since), overview.mutable_since());
  overview.set_background_tasks(static_cast<int32_t>(record.background_tasks));
  overview.set_end_reason(Spelled(record.end_reason, v1::EndReason_MAX));
  overview.set_stale(agents::IsStale(record));
  overview.set_branch(record.branch);
  overview.set_label(record.label);
  overview.set_detail(record.detail);
  if (!record.pane.multiplexer.empty()) {
    v1::Terminal& terminal = *overview.mutable_terminal();
    terminal.set_multiplexer(record.pane.multiplexer);
    terminal.set_socket(record.pane.socket);
    terminal.set_pane(record.pane.id);
  }
  return overview;
}

}  // namespace erun::status
