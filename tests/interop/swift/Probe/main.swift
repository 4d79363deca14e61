// What check_swift.py needs beyond the example. It prints JSON, one value a line.
//
//   read-model URL, sessions URL   fetches with URLSession, decodes with Codable, encodes again
//   watch PORT TOKEN_FILE          prints each update, and reads the token anew for each call
import ErunStatus
import Foundation

#if canImport(FoundationNetworking)
  import FoundationNetworking
#endif

func emit(_ json: Data) {
  FileHandle.standardOutput.write(json + Data("\n".utf8))
}

func relay<Reply: Codable>(_ type: Reply.Type, from url: String) async throws {
  let (body, _) = try await URLSession.shared.data(from: URL(string: url)!)
  let (decoder, encoder) = (JSONDecoder(), JSONEncoder())
  decoder.dateDecodingStrategy = .iso8601
  encoder.dateEncodingStrategy = .iso8601
  emit(try encoder.encode(decoder.decode(type, from: body)))
}

let arguments = CommandLine.arguments
switch arguments[1] {
case "read-model":
  try await relay(EnvironmentReadModel.self, from: arguments[2])
case "sessions":
  try await relay([AISessionStatus].self, from: arguments[2])
default:
  let tokenFile = arguments[3]
  let server = StatusServer(host: "127.0.0.1", port: Int(arguments[2])!, security: .plaintext) {
    try String(contentsOfFile: tokenFile, encoding: .utf8)
  }
  do {
    try await withStatusClient(to: server) { client in
      for try await update in client.watchOverview() {
        switch update {
        case .live(let overview): emit(try overview.jsonUTF8Data())
        case .reconnecting: emit(Data("null".utf8))
        }
      }
    }
  } catch {
    exit(1)
  }
}
