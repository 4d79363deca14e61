# Targets and callers. runner.py describes the keys.

- name: the target defaults to the server's own
  sample: true
  flags: [--tenant=globex, --environment=prod]
  call: {rpc: GetReadModel, preview: true}
  has: {tenant: globex, environment.name: prod}

- name: a target that matches the server's is accepted
  sample: true
  flags: [--tenant=globex, --environment=prod]
  except: [cli]
  call: {rpc: GetReadModel, tenant: globex, environment_id: prod, preview: true}
  has: {tenant: globex, environment.name: prod}

- name: a bound server reads no other environment
  sample: true
  flags: [--tenant=acme, --environment=dev]
  except: [cli]
  call: {rpc: GetReadModel, environment_id: cloud}
  error: NOT_FOUND
  mcp_error: TARGET_MISMATCH

- name: a bound server gives no other tenant's sessions
  sample: true
  flags: [--tenant=acme, --environment=dev]
  except: [cli]
  call: {rpc: ListAISessions, tenant: globex, environment_id: prod}
  error: NOT_FOUND
  mcp_error: TARGET_MISMATCH

- name: an environment that does not exist
  call: {rpc: GetReadModel, environment_id: nowhere}
  error: NOT_FOUND
  mcp_error: TARGET_MISMATCH
  message: nowhere

- name: another tenant's environment is not found
  sample: true
  scope: erun:admin
  call: {rpc: ListAISessions, environment_id: prod}
  error: NOT_FOUND
  mcp_error: TARGET_MISMATCH

- name: a missing environment outranks a bad report
  except: [cli, remote-cli]
  call: {rpc: ReportAISession, environment_id: nowhere, report: {sessionId: "", event: nap}}
  error: NOT_FOUND

- name: erun:read may read the environment
  scope: erun:read
  call: &read {rpc: GetReadModel, environment_id: dev}
  has: {state: running}

- name: erun:read may read the sessions
  scope: erun:read
  call: &sessions {rpc: ListAISessions, environment_id: dev}
  has: {sessions: []}

- {name: no token reads no environment, scope: null, call: *read, error: UNAUTHENTICATED}
- {name: no token reads no sessions, scope: null, call: *sessions, error: UNAUTHENTICATED}
- {name: the environment needs erun:read, scope: "erun:operate", call: *read, error: FORBIDDEN}
- {name: the sessions need erun:read, scope: "erun:operate", call: *sessions, error: FORBIDDEN}

- name: erun:read may not report
  scope: erun:read
  call: {rpc: ReportAISession, environment_id: dev, report: {sessionId: s, event: notify}}
  error: FORBIDDEN

- name: the registry is hosted-only
  call: {rpc: ListEnvironments}
  error: UNSUPPORTED
  message: hosted-only
