# Events and waiting. runner.py describes the keys.

- name: each change of state or wait reason is one event
  reports:
    - {sessionId: s, event: turn-start, tool: claude}
    - {sessionId: s, event: tool-use}
    - {sessionId: other, event: notify}
    - {sessionId: s, event: turn-end}
    - {sessionId: s, event: exit, exitCode: 2}
  call: {rpc: ListEvents, session: s, since: 1d}
  has:
    events.0.id: "~^[0-9a-f-]{36}$"
    events.0.time: ~Z$
    events.0.tenant: acme
    events.0.environment: dev
    events.0.session.status.state: busy
    events.1.session.waitReason: finished
    events.1.session.status.tool: claude
    events.2.session.status.exitCode: 2
  lacks: [events.3, events.0.state, more, expired]

- name: after now there is only a cursor
  reports: [{sessionId: s, event: turn-start}]
  call: {rpc: ListEvents, after: now}
  equals: {events: [], cursor: ~.}

- name: a prefix of two sessions is refused
  reports:
    - {sessionId: 7c1e4b90-0000-4000-8000-000000000001, event: turn-start}
    - {sessionId: 7c1e4b90-0000-4000-8000-000000000002, event: turn-start}
  call: {rpc: ListEvents, session: 7c1e4b90}
  error: INVALID_ARGUMENT
  message: is ambiguous

- name: a wait is met by a prefix's session
  reports: [{sessionId: 7c1e4b90-0000-4000-8000-000000000001, event: turn-end}]
  call: {rpc: Wait, session: 7c1e4b90, until: "exited,needs-you", timeout: 0s}
  has: {outcome: met, session.waitReason: finished, session.status.sessionId: ~0001$}

- name: a wait that is not met is pending, and says why it may stay so
  reports: [{sessionId: s, event: exit}]
  call: {rpc: Wait, session: s, until: busy, timeout: 10ms}
  equals: {outcome: pending, cursor: ~., warnings: [~has already ended]}
