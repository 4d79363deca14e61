#ifndef SERVER_AUTH_KEY_SOURCE_H_
#define SERVER_AUTH_KEY_SOURCE_H_

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "server/auth/jwt.h"
#include "server/base/callback.h"

namespace erun::status {

// One issuer's keys. Each source waits on a thread of its own, so a provider
// that hangs delays no other issuer's tokens. Thread-safe.
class KeySource {
 public:
  using Keys = std::shared_ptr<const KeySet>;

  virtual ~KeySource() = default;

  // Returns the keys, or null if they must be loaded. Does not block. Keys
  // that may have changed are always a different object.
  virtual Keys IfFresh() = 0;

  // Gives the newest keys that may be had now.
  virtual void Load(Callback<Keys> done) = 0;

  // Completes the loads in flight, and refuses later ones.
  virtual void Stop() = 0;
};

// The keys that are in a file now. Fails unless there is one to start with.
enum class KeyFormat : uint8_t { kEd25519Pem, kJwks };
absl::StatusOr<std::unique_ptr<KeySource>> NewFileKeySource(std::string path,
                                                            KeyFormat format);

// What a provider's keys depend on, for a test to replace.
struct ProviderAccess {
  std::function<absl::StatusOr<std::string>(const std::string& url)> fetch;
  std::function<absl::Time()> now = [] {
    // A steady clock, so that setting the time neither ages keys nor keeps
    // them.
    return absl::UnixEpoch() +
           absl::FromChrono(
               std::chrono::steady_clock::now().time_since_epoch());
  };
};

// The keys that an OIDC provider publishes.
std::unique_ptr<KeySource> NewOidcKeySource(std::string issuer,
                                            ProviderAccess access);

}  // namespace erun::status

#endif  // SERVER_AUTH_KEY_SOURCE_H_
