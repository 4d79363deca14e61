/// The overview that a stream's changes add up to.
struct OverviewCopy {
  private struct Key: Hashable {
    let tenant: String
    let name: String
  }

  private var environments: [Key: Erun_Status_V1_EnvironmentOverview] = [:]
  // By the id's bytes: Swift takes some different ids for equal strings.
  private var sessions: [Key: [[UInt8]: Erun_Status_V1_SessionOverview]] = [:]

  mutating func apply(_ change: Erun_Status_V1_WatchResponse) {
    if change.reset { self = OverviewCopy() }
    for environment in change.environments {
      environments[Key(tenant: environment.tenant, name: environment.name)] = environment
    }
    for session in change.sessions {
      let key = Key(tenant: session.tenant, name: session.environment)
      sessions[key, default: [:]][Array(session.status.sessionID.utf8)] = session
    }
    for removal in change.removals {
      let key = Key(tenant: removal.tenant, name: removal.environment)
      if removal.sessionID.isEmpty {
        environments[key] = nil
        sessions[key] = nil
      } else {
        sessions[key]?[Array(removal.sessionID.utf8)] = nil
      }
    }
  }

  /// In the order that `GetOverview` gives.
  var overview: Erun_Status_V1_Overview {
    var overview = Erun_Status_V1_Overview()
    for (key, var environment) in environments {
      environment.sessions = sessions[key, default: [:]]
        .sorted { $0.key.lexicographicallyPrecedes($1.key) }
        .map(\.value)
      overview.environments.append(environment)
    }
    overview.environments.sort { ($0.tenant, $0.name) < ($1.tenant, $1.name) }
    return overview
  }
}
