/// Tells a session or an environment from every other, in the order that the server lists them.
public struct StatusID: Hashable, Comparable, Sendable {
  // As bytes, since Swift takes some different names for equal strings.
  private let names: [[UInt8]]

  init(_ names: String...) {
    self.names = names.map { Array($0.utf8) }
  }

  public static func < (left: Self, right: Self) -> Bool {
    left.names.lexicographicallyPrecedes(right.names) { $0.lexicographicallyPrecedes($1) }
  }
}

extension Erun_Status_V1_EnvironmentOverview: Identifiable {
  public var id: StatusID { StatusID(tenant, name) }
}

extension Erun_Status_V1_EnvironmentReadModel: Identifiable {
  public var id: StatusID { StatusID(tenant, environment.name) }
}

extension Erun_Status_V1_RegisteredEnvironment: Identifiable {
  public var id: StatusID { StatusID(tenantID, environmentID) }
}

extension Erun_Status_V1_SessionOverview: Identifiable {
  public var id: StatusID { StatusID(tenant, environment, status.sessionID) }
}

extension Erun_Status_V1_AISessionStatus: Identifiable {
  /// Unique within one environment.
  public var id: StatusID { StatusID(sessionID) }
}

extension Erun_Status_V1_Event: Identifiable {}
