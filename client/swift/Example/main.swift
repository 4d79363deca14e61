// Reads both models, reports an event, then prints the sessions at each change.
//
//   swift run erun-status-example [HOST:PORT]
//
// ERUN_STATUS_CA_FILE turns on TLS, trusting that certificate.
import ErunStatus
import Foundation

func say(_ line: String) {
  FileHandle.standardOutput.write(Data("\(line)\n".utf8))
}

let variables = ProcessInfo.processInfo.environment
let address = URLComponents(string: "//" + (CommandLine.arguments.dropFirst().first ?? "localhost"))

do {
  let authority = try variables["ERUN_STATUS_CA_FILE"].map { try String(contentsOfFile: $0, encoding: .utf8) }
  let token = variables["ERUN_STATUS_TOKEN"]
  let server = StatusServer(
    host: address?.host ?? "",
    port: address?.port ?? 7410,
    security: authority.map { .tlsTrusting(pem: $0) } ?? .plaintext,
    token: { token }
  )
  try await withStatusClient(to: server) { client in
    let model = try await client.getReadModel(.init())
    say("\(model.tenant)/\(model.environment.name): \(model.state)")

    _ = try await client.reportAISession(
      .with {
        $0.report.sessionID = "example"
        $0.report.event = .exit
        $0.report.exitCode = 0
      })
    for status in try await client.listAISessions(.init()).sessions {
      say("\(status.sessionID): \(status.reason)")
    }

    for try await update in client.watchOverview() {
      switch update {
      case .live(let overview):
        for session in overview.environments.flatMap(\.sessions) {
          say("watch \(session.status.sessionID): \(session.status.reason)")
        }
      case .reconnecting(let cause):
        say("reconnecting: \(cause.localizedDescription)")
      }
    }
  }
} catch {
  FileHandle.standardError.write(Data("\(error.localizedDescription)\n".utf8))
  exit(1)
}
