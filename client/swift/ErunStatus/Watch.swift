import GRPCCore

/// What a watch knows at one moment.
public enum WatchUpdate: Sendable {
  /// Every environment, with its sessions.
  case live(Erun_Status_V1_Overview)
  /// The stream was lost and is being opened again. The last overview may be out of date.
  case reconnecting
}

extension Erun_Status_V1_StatusService.ClientProtocol {
  /// Follows the overview until the loop that reads it ends, through restarts of the server and
  /// the expiry of tokens. It throws where trying again cannot help, as for a refused token. A slow
  /// reader gets only the newest update.
  public func watchOverview(tenant: String = "") -> AsyncThrowingStream<WatchUpdate, any Error> {
    AsyncThrowingStream(bufferingPolicy: .bufferingNewest(1)) { updates in
      let task = Task {
        do {
          var delay = 0.25
          while true {
            delay = try await follow(tenant, into: updates) ? 0.25 : min(delay * 2, 5)
            updates.yield(.reconnecting)
            try await Task.sleep(for: .seconds(delay * .random(in: 0.8...1.2)))
          }
        } catch {
          updates.finish(throwing: error)
        }
      }
      updates.onTermination = { _ in task.cancel() }
    }
  }

  /// Reads one stream to its end, and says whether it was ever live.
  private func follow(
    _ tenant: String, into updates: AsyncThrowingStream<WatchUpdate, any Error>.Continuation
  ) async throws -> Bool {
    do {
      return try await watch(.with { $0.tenant = tenant }) { response in
        var copy = OverviewCopy()
        var shown: Erun_Status_V1_Overview?
        do {
          for try await change in response.messages {
            copy.apply(change)
            if change.more { continue }
            let overview = copy.overview
            if overview != shown { updates.yield(.live(overview)) }
            shown = overview
          }
        } catch  where shown != nil {
          // Even a refusal is worth a new stream here: the token has expired since.
        }
        return shown != nil
      }
    } catch let error as RPCError where !refusals.contains(error.code) {
      return false
    }
  }
}

private let refusals: Set<RPCError.Code> = [
  .unauthenticated, .permissionDenied, .invalidArgument, .notFound, .unimplemented,
]
