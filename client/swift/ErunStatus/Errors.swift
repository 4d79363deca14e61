import Foundation
import GRPCCore
import GRPCProtobuf

/// What a failed call throws, under a name that needs no `import GRPCCore`.
public typealias StatusError = RPCError

extension RPCError {
  /// The server's own code, such as `NOT_FOUND`. It is nil where the server did not answer.
  public var reason: String? {
    (try? unpackGoogleRPCStatus())?.details.compactMap(\.errorInfo).first?.reason
  }
}

// These two give `localizedDescription`, which otherwise names only the error's type.

extension RPCError: @retroactive LocalizedError {
  public var errorDescription: String? {
    "\(reason ?? code.description): \(describe(message, cause: cause))"
  }
}

extension RuntimeError: @retroactive LocalizedError {
  public var errorDescription: String? { describe(message, cause: cause) }
}

private func describe(_ message: String, cause: (any Error)?) -> String {
  guard let cause else { return message }
  return "\(message) (\((cause as? any LocalizedError)?.errorDescription ?? "\(cause)"))"
}
