/// The overview that a stream's changes add up to.
struct OverviewCopy {
  private var environments: [StatusID: Erun_Status_V1_EnvironmentOverview] = [:]
  // By the environment's id, then the session's.
  private var sessions: [StatusID: [StatusID: Erun_Status_V1_SessionOverview]] = [:]

  mutating func apply(_ change: Erun_Status_V1_WatchResponse) {
    if change.reset { self = OverviewCopy() }
    for environment in change.environments {
      environments[environment.id] = environment
    }
    for session in change.sessions {
      sessions[StatusID(session.tenant, session.environment), default: [:]][session.status.id] = session
    }
    for removal in change.removals {
      let environment = StatusID(removal.tenant, removal.environment)
      if removal.sessionID.isEmpty {
        environments[environment] = nil
        sessions[environment] = nil
      } else {
        sessions[environment]?[StatusID(removal.sessionID)] = nil
      }
    }
  }

  /// In the order that `GetOverview` gives.
  var overview: Erun_Status_V1_Overview {
    var overview = Erun_Status_V1_Overview()
    for (id, var environment) in environments.sorted(by: { $0.key < $1.key }) {
      environment.sessions = sessions[id, default: [:]].sorted { $0.key < $1.key }.map(\.value)
      overview.environments.append(environment)
    }
    return overview
  }
}
