# AI-session status. runner.py describes the keys.

- name: no sessions is an empty array
  call: &list {rpc: ListAISessions, tenant: acme, environment_id: dev}
  has: {sessions: []}

- name: the result echoes its target
  only: [grpc, mcp]
  call: {rpc: ListAISessions}
  equals: {tenant: acme, environment: dev, sessions: []}

- name: turn-start is busy
  reports: [{sessionId: s, event: turn-start, tool: claude}]
  call: *list
  at: sessions
  equals:
    - {sessionId: s, tool: claude, state: busy, reason: working, lastActivity: &time '~^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ$'}

- name: tool-use is busy, and a tool never reported is omitted
  reports: [{sessionId: s, event: tool-use}]
  call: *list
  at: sessions
  equals: [{sessionId: s, state: busy, reason: working, lastActivity: *time}]

- name: turn-end awaits input
  reports: [{sessionId: s, event: turn-end}]
  call: *list
  has:
    sessions.0.state: awaiting-input
    sessions.0.reason: finished its turn and is waiting for your next message

- name: notify awaits input
  reports: [{sessionId: s, event: notify}]
  call: *list
  has:
    sessions.0.state: awaiting-input
    sessions.0.reason: "is waiting on you: a permission or a question is pending"

- name: an exit for oom is oom-killed
  reports: [{sessionId: s, event: exit, exitReason: oom, exitCode: 137}]
  call: *list
  at: sessions.0
  equals:
    sessionId: s
    state: oom-killed
    reason: the tool's process was killed by an out-of-memory event
    lastActivity: *time
    exitCode: 137

- name: oom is read in any case, trimmed
  reports: [{sessionId: s, event: exit, exitReason: " OOM "}]
  call: *list
  has: {sessions.0.state: oom-killed}
  lacks: [sessions.0.exitCode]

- name: status 137 alone is no oom
  reports: [{sessionId: s, event: exit, exitCode: 137}]
  call: *list
  has: {sessions.0.state: exited, sessions.0.reason: exited with code 137}

- name: an exit's reason outranks its code
  reports: [{sessionId: s, event: exit, exitCode: 2, exitReason: logout}]
  call: *list
  has: {sessions.0.state: exited, sessions.0.reason: logout, sessions.0.exitCode: 2}

- name: exit code 0 is written
  reports: [{sessionId: s, event: exit, exitCode: 0}]
  call: *list
  has: {sessions.0.reason: exited with code 0, sessions.0.exitCode: 0}

- name: an exit with a null code and no reason
  reports: [{sessionId: s, event: exit, exitCode: null}]
  call: *list
  has: {sessions.0.state: exited, sessions.0.reason: exited}
  lacks: [sessions.0.exitCode]

- name: only an ended session has an exit code
  reports: [{sessionId: s, event: turn-start, exitCode: 3, exitReason: oom}]
  call: *list
  has: {sessions.0.state: busy}
  lacks: [sessions.0.exitCode]

- name: a later report replaces all but the tool
  reports:
    - {sessionId: s, event: exit, tool: codex, exitCode: 1, exitReason: oom}
    - {sessionId: s, event: turn-start}
  call: *list
  at: sessions
  equals: [{sessionId: s, tool: codex, state: busy, reason: working, lastActivity: *time}]

- name: a later tool replaces the earlier
  reports: [{sessionId: s, event: notify, tool: codex}, {sessionId: s, event: notify, tool: gemini}]
  call: *list
  has: {sessions.0.tool: gemini}

- name: nothing decays with time, and a stored offset is served as UTC
  files:
    cache/erun/activity/acme/dev/ai-sessions/a.json: {sessionId: a, event: turn-end, at: "2020-01-02T03:04:05.678+02:00"}
    cache/erun/activity/acme/dev/ai-sessions/b.json: {sessionId: b, event: tool-use, at: "2020-01-02T03:04:05Z"}
  call: *list
  has: {sessions.0.state: awaiting-input, sessions.0.lastActivity: "2020-01-02T01:04:05Z", sessions.1.state: busy}

- name: the zero instant is omitted
  files:
    cache/erun/activity/acme/dev/ai-sessions/a.json: {sessionId: a, event: notify, at: "0001-01-01T00:00:00Z"}
  call: *list
  lacks: [sessions.0.lastActivity]

- name: an id with nothing recorded is idle, not an error
  reports: [{sessionId: other, event: notify}]
  call: {<<: *list, session: nobody}
  at: sessions
  equals: [{sessionId: nobody, state: idle, reason: no AI session activity recorded for this id}]

- name: sessions are in byte order of their trimmed ids
  reports:
    - {sessionId: "é", event: notify}
    - {sessionId: "a-b", event: notify}
    - {sessionId: " a ", event: notify}
    - {sessionId: "Z", event: notify}
  call: *list
  has: {sessions.0.sessionId: Z, sessions.1.sessionId: a, sessions.2.sessionId: a-b, sessions.3.sessionId: "é"}

- name: a user's text stays text
  reports: [{sessionId: "<b>&\"'$(x)", event: exit, exitReason: "a\nb\u2028\\"}]
  call: *list
  has: {sessions.0.sessionId: "<b>&\"'$(x)", sessions.0.reason: "a\nb\u2028\\"}

- name: a report answers with the resulting status
  reports: [{sessionId: s, event: turn-start, tool: claude}]
  call: {<<: *list, rpc: ReportAISession, report: {sessionId: s, event: exit, exitCode: 0}}
  equals: {sessionId: s, tool: claude, state: exited, reason: exited with code 0, lastActivity: *time, exitCode: 0}

- name: an empty session id is refused
  call: {<<: *list, rpc: ReportAISession, report: {sessionId: " ", event: notify}}
  error: INVALID_BODY
  message: is required

- name: a session id cannot be a path
  call: {<<: *list, rpc: ReportAISession, report: {sessionId: ../x, event: notify}}
  error: INVALID_BODY
  message: ../x

- name: an unknown event is refused
  call: {<<: *list, rpc: ReportAISession, report: {sessionId: s, event: Turn-Start}}
  error: INVALID_BODY
  message: event

- name: a failed read is an internal error
  files: {cache/erun/activity/acme/dev/ai-sessions/s.json: "{"}
  call: {<<: *list, session: s}
  error: INTERNAL_SERVER_ERROR
  message: s.json
