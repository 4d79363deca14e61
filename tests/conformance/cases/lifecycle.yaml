# The lifecycle state and the cloud context. runner.py describes the keys.

- name: "rule 1: unread power is unknown, whatever the config has stored"
  sample: true
  flags: &bound [--tenant=acme, --environment=cloud]
  helm: failed
  call: &cloud {rpc: GetReadModel, environment_id: cloud}
  has: {state: unknown, idle.managedCloud: true}
  lacks: [cloudContext.status, cloudContext.message, cloudContext.stopProtection, cloudContext.stopProtectionKnown]

- name: "rule 1: the managedcloud flag with no context is unknown"
  env: {managedcloud: true}
  call: &dev {rpc: GetReadModel, environment_id: dev}
  has: {state: unknown, environment.managedCloud: true}
  lacks: [cloudContext]

- name: "rule 1: stopped outranks a failed deploy"
  sample: true
  flags: &refresh [--tenant=acme, --environment=cloud, --refresh-cloud]
  power: stopped
  helm: failed
  call: *cloud
  has: {state: stopped, cloudContext.status: stopped}

- name: "rule 1: pending is unknown"
  sample: true
  flags: *refresh
  power: pending
  call: *cloud
  has: {state: unknown, cloudContext.status: pending}

- name: "rule 1: an unrecognised power state is unknown, with a message"
  sample: true
  flags: *refresh
  power: shutting-down
  call: *cloud
  has: {state: unknown, cloudContext.status: unknown, cloudContext.message: "AWS instance state: shutting-down"}

- name: "rule 2: a failed deploy outranks idle"
  sample: true
  flags: *refresh
  power: running
  helm: failed
  call: *cloud
  has: {state: deploy-failed, idle.stopEligible: true}

- name: "rule 2: a pending release needs recovery"
  helm: pending-upgrade
  call: *dev
  has: {state: deploy-failed, health.recommendedRecovery: {action: clear_pending_helm, reason: ~.}}

- name: "rule 3: eligible to stop is idle"
  sample: true
  flags: *refresh
  power: running
  call: *cloud
  has: {state: idle, idle.stopEligible: true, cloudContext.stopProtection: true, cloudContext.stopProtectionKnown: true}
  lacks: [idle.stopBlockedReason, idle.secondsUntilStop, idle.stopError, idle.stopPendingSince]

- name: "rule 4: a lease keeps a managed environment running"
  sample: true
  flags: *refresh
  power: running
  files:
    cache/erun/activity/acme/cloud/leases/build.json: {id: build, name: build, startedAt: NOW-5, expiresAt: NOW+3600}
  call: *cloud
  has: {state: running, idle.stopEligible: false, idle.stopBlockedReason: "lease: held by build", idle.secondsUntilStop: '~^3[456]\d\d$'}

- name: "rule 4: erun's own sample environment is running"
  sample: true
  call: *dev
  has: {tenant: acme, state: running, environment.type: remote-agent}
  lacks: [cloudContext, health.recommendedRecovery]

- name: "rule 5 is not reached while the idle policy is observed"
  helm: api-down
  call: *dev
  has: {state: running}

- name: preview removes the deploy signal
  helm: failed
  call: {<<: *dev, preview: true}
  has: {state: running, idle.managedCloud: false}
  lacks: [health]

- name: a cloud context is its config, and never its admin token
  sample: true
  flags: *bound
  call: *cloud
  at: cloudContext
  equals:
    name: erun-001-111122223333-eu-west-2
    provider: aws
    cloudProviderAlias: dev+111122223333@aws
    region: eu-west-2
    instanceId: i-0123456789abcdef0
    publicIp: 203.0.113.7
    instanceType: c8gd.2xlarge
    diskType: gp3
    diskSizeGb: 100
    kubernetesContext: erun-001-111122223333-eu-west-2
    createdAt: "2026-04-28T09:00:00Z"
