# The shapes of the read model and the listing. runner.py describes the keys.

- name: the summary of an environment that erun wrote
  sample: true
  call: &dev {rpc: GetReadModel, environment_id: dev}
  at: environment
  equals: &summary
    name: dev
    type: remote-agent
    apiUrl: http://127.0.0.1:17133
    kubernetesContext: kind-acme
    repoPath: /home/erun/git/acme
    localRepoPath: /home/erun/git/acme
    containerRegistries: [{registry: registry.example/acme, roles: [build, deploy]}]
    runtimeVersion: 1.0.50
    runtimeVersionLine: {undetermined: true}
    runtimePod: {cpu: "4", memory: 8916Mi}
    claude: {}
    idle: {}
    deploy: {}
    localPorts: {rangeStart: 17100, rangeEnd: 17199, mcp: 17100, api: 17133, ssh: 17122, contributeApp: 17150}
    isDefault: true
    isEffective: true
    ssh: {enabled: true, hostAlias: erun-acme-dev, user: erun, localPort: 17122, workspacePath: /home/erun/git/acme}

- name: the listing has the same summary
  sample: true
  call: {rpc: GetListing}
  has:
    defaults: {tenant: acme, environment: dev}
    tenants.0.environments.1: *summary
    tenants.1.environments.0.type: runtime
    cloudProviders.0.status: unknown

- name: a tenant's default need not be in effect
  sample: true
  call: {rpc: GetListing}
  has: {tenants.1.environments.0.isDefault: true}
  lacks: [tenants.1.environments.0.isEffective, tenants.0.environments.0.isDefault]

- name: a directory match takes effect over the default tenant
  sample: true
  files:
    .git/HEAD: ""
    config/erun/home/config.yaml: "name: home\ndefaultenvironment: here"
    config/erun/home/here/config.yaml: "name: here\ntype: runtime\nkubernetescontext: kind"
  call: {rpc: GetListing}
  has: {tenants.0.isDefault: true, tenants.2.environments.0.isEffective: true}
  lacks: [tenants.0.environments.1.isEffective]

- name: an environment that never deployed has no version
  call: *dev
  has: {environment.type: local-agent}
  lacks:
    - environment.runtimeVersion
    - environment.runtimeVersionLine
    - environment.erunVersion
    - environment.runtimeImageLineMismatch
    - environment.managedCloud

- name: a version is annotated with its release line
  env: {type: host, runtimeversion: 1.2.3, runtimeimage: "r.example/erun-devops:1", runtimerunningimage: "r.example/erun-devops:1.2.3"}
  call: *dev
  has:
    environment.type: host
    environment.runtimeVersionLine: {line: erun, image: r.example/erun-devops, disagrees: true}
    environment.erunVersion: {version: 1.2.3, sameAsRuntimeVersion: true}
  lacks: [environment.runtimeImageLineMismatch]

- name: images of two release lines are a mismatch
  env: {runtimeimage: "r.example/acme-devops:1", runtimerunningimage: "r.example/erun-devops:1"}
  call: *dev
  has: {environment.runtimeImageLineMismatch: {recordedLine: acme, observedLine: erun}}

- name: the default idle status
  env: {idle: {workinghours: "00:00-23:59"}}
  call: *dev
  at: idle
  equals:
    policy: {timeout: 300000000000, workingHours: "00:00-23:59", idleTrafficBytes: 0}
    outsideWorkingHours: false
    managedCloud: false
    stopEligible: false
    stopBlockedReason: environment is not cloud-managed
    markers:
      - {name: working-hours, idle: false, reason: "inside working hours 00:00-23:59", secondsRemaining: '~^\d+$'}
      - {name: ssh, idle: true, reason: no activity recorded}
      - {name: api, idle: true, reason: no activity recorded}
      - {name: mcp, idle: true, reason: no activity recorded}
      - {name: cli, idle: true, reason: no activity recorded}
      - {name: codex, idle: true, reason: no activity recorded}
      - {name: process, idle: true, reason: no activity recorded}
      - {name: lease, idle: true, reason: no work leases held}

- name: a configured policy
  env: {idle: {timeout: 1h30m, timezone: Europe/Berlin, idletrafficbytes: 9007199254740993}}
  call: *dev
  has:
    idle.policy: {timeout: 5400000000000, workingHours: "08:00-20:00", timezone: Europe/Berlin, idleTrafficBytes: 9007199254740993}
    environment.idle.timeout: 1h30m

- name: a broken policy names its value
  env: {idle: {timeout: soon}}
  call: *dev
  error: INVALID_CONFIG
  message: invalid environment idle timeout "soon"

- name: activity is keyed by source
  sample: true
  call: *dev
  at: idle.activity
  equals:
    cli: {lastActivity: "2026-05-04T09:10:02Z", lastSeen: "2026-05-04T09:10:02Z"}
    codex: {lastSeen: "2026-05-04T09:10:02Z"}
    ssh: {lastActivity: "2026-05-04T09:10:02Z", lastSeen: "2026-05-04T09:10:02Z", bytes: 184320}

- name: leases are the claims that hold now
  files:
    cache/erun/activity/acme/dev/leases/a.json: {id: a, name: a, startedAt: NOW-5, renewedAt: "0001-01-01T00:00:00Z", expiresAt: NOW+3600}
    cache/erun/activity/acme/dev/leases/over.json: {id: over, name: over, startedAt: NOW-50, expiresAt: NOW-5}
    cache/erun/activity/acme/dev/leases/exclusive/worktree.json:
      {id: b, name: b, pid: 1, startedAt: NOW-9, renewedAt: NOW-5, expiresAt: NOW+3600, scope: worktree, exclusive: true, holder: {user: me}}
  call: *dev
  at: idle.leases
  equals:
    - {id: a, name: a, startedAt: &time '~^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ$', expiresAt: *time, holder: {}}
    - {id: b, name: b, pid: 1, startedAt: *time, renewedAt: *time, expiresAt: *time, scope: worktree, exclusive: true, holder: {user: me}}

- name: an armed grace period, and a stop that failed
  env: {managedcloud: true}
  files:
    .erun/acme/dev/stop-pending.json: {since: NOW-1000, graceSeconds: 5000}
    .erun/acme/dev/idle-stop.log: "stop refused\n"
  call: *dev
  has:
    idle.stopPendingSince: *time
    idle.secondsUntilForcedStop: '~^(4000|3[89]\d\d)$'
    idle.gracePeriodSeconds: 5000
    idle.stopError: stop refused

- name: the deploy's keys are capitalized, and its outputs raw
  call: *dev
  at: health
  equals:
    rootConfig: {configPath: ~/config/erun/config.yaml$, configStatus: ok, configuredProviderCount: 0, cloudContextCount: 0, tenantCount: 1}
    deploy:
      HelmStatus: "~^NAME: deployed\nLAST DEPLOYED"
      HelmReadError: ""
      Pods: ~^NAME +READY +STATUS
      ClusterUnreachable: false
      AgentCredentials: {state: not-applicable, container: erun-devops}

- name: a failed first install recommends deploying again
  helm: failed
  call: *dev
  has: {state: deploy-failed, health.recommendedRecovery: {action: redeploy, reason: ~erun deploy}}

- name: an uninstalled release is as one that is not found
  helm: uninstalled
  call: *dev
  has: {state: running, health.deploy.HelmReadError: ""}
  lacks: [health.recommendedRecovery]

- name: a read that could not tell says so
  helm: api-down
  call: *dev
  has: {health.deploy.HelmReadError: ~connection refused, health.deploy.ClusterUnreachable: true}
  lacks: [health.recommendedRecovery]

- name: a read that found no release is no read error
  helm: missing
  call: *dev
  has: {health.deploy.HelmReadError: "", health.deploy.ClusterUnreachable: false}
  lacks: [health.recommendedRecovery]

- name: a missing root config
  flags: &bound [--tenant=acme, --environment=dev]
  files: {config/erun/config.yaml: null}
  call: *dev
  has: {health.rootConfig.configStatus: missing, health.rootConfig.configError: not initialized}

- name: a corrupted root config does not fail the read, nor leak its secret
  flags: *bound
  files: {config/erun/config.yaml: "cloudcontexts:\n  - admintoken: \"SAMPLE-ADMIN-TOKEN-NEVER-SERVED\\q\n"}
  call: *dev
  has: {health.rootConfig.configStatus: corrupted, health.rootConfig.configError: ~^config file cannot be unmarshaled}

- name: orphans and backups
  env: {cloudprovideralias: me+1@aws, kubernetescontext: erun-002-111122223333-eu-west-1}
  files:
    config/erun/acme/config.yaml: "name: acme\ndefaultenvironment: dev\ncloudprovideraliases: [me+1@aws]"
    config/erun/config.yaml.2026-05-01.bak: ""
  call: *dev
  at: health.rootConfig
  has:
    orphanedAliases: [{alias: me+1@aws, username: me, accountId: "1", provider: aws, parsed: true, referencedByTenants: [acme]}]
    orphanedCloudContexts:
      - kubernetesContext: erun-002-111122223333-eu-west-1
        accountId: "111122223333"
        region: eu-west-1
        cloudProviderAlias: me+1@aws
        referencedByEnvs: [{tenant: acme, environment: dev}]
    backups: [{path: ~config.yaml.2026-05-01.bak$, date: "2026-05-01T00:00:00Z"}]
