import GRPCCore
import GRPCNIOTransportHTTP2Posix

/// The generated client, on the transport that ``withStatusClient(to:isolation:_:)`` sets up.
public typealias StatusClient = Erun_Status_V1_StatusService.Client<HTTP2ClientTransport.Posix>

/// Where a server is, and how to be let in.
public struct StatusServer: Sendable {
  public enum Security: Sendable {
    /// No encryption: for loopback and port-forwards.
    case plaintext
    /// TLS, trusting the system's authorities.
    case tls
    /// TLS, trusting only this certificate, in PEM.
    case tlsTrusting(pem: String)
  }

  public var host: String
  public var port: Int
  public var security: Security
  /// Gives the bearer token, if there is one. It is asked at each call, so it can renew it.
  public var token: @Sendable () async throws -> String?

  public init(
    host: String,
    port: Int = 7410,
    security: Security = .tls,
    token: @escaping @Sendable () async throws -> String? = { nil }
  ) {
    self.host = host
    self.port = port
    self.security = security
    self.token = token
  }
}

/// Runs `body` with a client, which connects and reconnects as it needs to. Calls and watches that
/// outlive `body` get a second to end, and are then cut off.
public func withStatusClient<Result: Sendable>(
  to server: StatusServer,
  isolation: isolated (any Actor)? = #isolation,
  _ body: (StatusClient) async throws -> Result
) async throws -> Result {
  // A full environment's sessions can pass the default of 4 MiB. The transport applies the
  // request's limit to replies too.
  let limit = 64 << 20
  let limits = MethodConfig(
    names: [.init(service: "")], maxRequestMessageBytes: limit, maxResponseMessageBytes: limit)
  let transport = try HTTP2ClientTransport.Posix(
    target: server.target,
    transportSecurity: server.security.transportSecurity,
    config: .defaults {
      $0.backoff.max = .seconds(5)
      // Notices a connection that died in silence, as when a phone changes network.
      $0.connection.keepalive = .init(time: .seconds(60), timeout: .seconds(20), allowWithoutCalls: false)
    },
    serviceConfig: ServiceConfig(methodConfig: [limits])
  )
  let client = GRPCClient(transport: transport, interceptors: [BearerToken(token: server.token)])
  return try await withThrowingTaskGroup(of: Void.self) { group in
    group.addTask { try await client.runConnections() }
    let result = try await body(StatusClient(wrapping: client))
    // On its own, this would wait for ever for a watch that something still holds.
    client.beginGracefulShutdown()
    group.addTask { try await Task.sleep(for: .seconds(1)) }
    _ = await group.nextResult()
    group.cancelAll()
    return result
  }
}

extension StatusServer {
  /// The DNS resolver would give an address to TLS as the server's name, which TLS refuses.
  fileprivate var target: any ResolvableTarget {
    if host.contains(":") { return .ipv6(address: host.filter { !"[]".contains($0) }, port: port) }
    if host.allSatisfy({ $0.isNumber || $0 == "." }) { return .ipv4(address: host, port: port) }
    return .dns(host: host, port: port)
  }
}

extension StatusServer.Security {
  fileprivate var transportSecurity: HTTP2ClientTransport.Posix.TransportSecurity {
    switch self {
    case .plaintext: .plaintext
    case .tls: .tls
    case .tlsTrusting(let pem): .tls { $0.trustRoots = .certificates([.bytes(Array(pem.utf8), format: .pem)]) }
    }
  }
}

private struct BearerToken: ClientInterceptor {
  let token: @Sendable () async throws -> String?

  func intercept<Input: Sendable, Output: Sendable>(
    request: StreamingClientRequest<Input>,
    context: ClientContext,
    next: (StreamingClientRequest<Input>, ClientContext) async throws -> StreamingClientResponse<Output>
  ) async throws -> StreamingClientResponse<Output> {
    var request = request
    if let token = try await token() {
      request.metadata.addString("Bearer \(token)", forKey: "authorization")
    }
    return try await next(request, context)
  }
}
