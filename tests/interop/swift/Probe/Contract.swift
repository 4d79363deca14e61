// What an app with no stubs would declare, from the contract page alone. A property is optional
// only where the page lets the key be left out.
import Foundation

struct EnvironmentReadModel: Codable {
  enum State: String, Codable {
    case running, idle, stopped, unknown
    case deployFailed = "deploy-failed"
  }
  let tenant: String
  let environment: Summary
  let state: State
  let cloudContext: CloudContext?
  let idle: Idle
  let health: Health?
}

struct Summary: Codable {
  enum Kind: String, Codable {
    case runtime, host
    case localAgent = "local-agent"
    case remoteAgent = "remote-agent"
  }
  let name: String
  let type: Kind
  let runtimeVersion, kubernetesContext, repoPath, localRepoPath: String?
  let isDefault, isEffective, managedCloud: Bool?
}

struct Idle: Codable {
  struct Policy: Codable {
    let timeout, idleTrafficBytes: Int64
    let workingHours: String
    let timezone: String?
  }
  struct Marker: Codable {
    let name: String
    let idle: Bool
  }
  struct Activity: Codable {
    let lastActivity: Date?
  }
  struct Lease: Codable {
    let id, name: String
    let startedAt, expiresAt: Date
    let renewedAt: Date?
    let pid: Int?
    let scope: String?
    let exclusive: Bool?
  }
  let policy: Policy
  let outsideWorkingHours, managedCloud, stopEligible: Bool
  let stopBlockedReason, stopError: String?
  let secondsUntilStop, secondsUntilForcedStop, gracePeriodSeconds: Int?
  let markers: [Marker]
  let activity: [String: Activity]?
  let leases: [Lease]?
  let stopPendingSince: Date?
}

struct CloudContext: Codable {
  let name, provider, cloudProviderAlias, region, instanceType, kubernetesContext: String
  let instanceId, publicIp, status, message: String?
  let stopProtection, stopProtectionKnown: Bool?
}

struct Health: Codable {
  struct RootConfig: Codable {
    enum Status: String, Codable { case ok, missing, corrupted }
    let configPath: String
    let configStatus: Status
    let configError: String?
  }
  struct Deploy: Codable {
    let HelmStatus, HelmReadError, Pods: String
    let ClusterUnreachable: Bool
    let AgentCredentials: [String: String]
  }
  let rootConfig: RootConfig
  let deploy: Deploy
  let recommendedRecovery: [String: String]?
}

struct AISessionStatus: Codable {
  enum State: String, Codable {
    case idle, busy, exited
    case awaitingInput = "awaiting-input"
    case oomKilled = "oom-killed"
  }
  let sessionId, reason: String
  let tool: String?
  let state: State
  let lastActivity: Date?
  let exitCode: Int?
}
