#include "server/auth/jwt_authenticator.h"

#include <cstddef>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/time/clock.h"
#include "server/auth/jwt.h"
#include "server/auth/key_source.h"
#include "server/auth/trust.h"
#include "server/base/errors.h"

namespace erun::status {
namespace {

using Sources = std::map<std::string, std::unique_ptr<KeySource>>;

absl::Status Refusal(std::string_view reason) {
  return Error(ErrorCode::kUnauthenticated, reason);
}

// Returns the token of an `Authorization` header, or "".
std::string_view BearerToken(std::string_view header) {
  constexpr std::string_view kScheme = "Bearer ";
  return absl::StartsWithIgnoreCase(header, kScheme)
             ? absl::StripAsciiWhitespace(header.substr(kScheme.size()))
             : "";
}

// Tokens that were verified, each good until it expires or its keys change.
class TokenCache {
 public:
  struct Entry {
    Caller caller;
    KeySource* source;
    KeySource::Keys keys;
  };

  std::optional<Caller> Find(std::string_view token) const {
    std::unique_lock lock(mutex_);
    const auto found = entries_.find(token);
    if (found == entries_.end()) return std::nullopt;
    Entry entry = found->second;
    lock.unlock();
    if (absl::Now() >= entry.caller.expires ||
        entry.source->IfFresh() != entry.keys) {
      return std::nullopt;
    }
    return std::move(entry.caller);
  }

  void Add(const std::string& token, Entry entry) {
    const std::lock_guard lock(mutex_);
    // Starting afresh costs each live token one more verification.
    if (bytes_ > kMaxBytes) {
      entries_.clear();
      bytes_ = 0;
    }
    if (entries_.insert_or_assign(token, std::move(entry)).second) {
      bytes_ += token.size() + sizeof(Entry);
    }
  }

 private:
  static constexpr size_t kMaxBytes = 8 << 20;

  mutable std::mutex mutex_;
  absl::flat_hash_map<std::string, Entry> entries_;
  size_t bytes_ = 0;
};

class JwtAuthenticator final : public Authenticator {
 public:
  JwtAuthenticator(Trust trust, Sources sources)
      : trust_(std::move(trust)), sources_(std::move(sources)) {}

  bool required() const override { return !sources_.empty(); }

  std::vector<std::string> oidc_issuers() const override {
    std::vector<std::string> issuers;
    for (const auto& [issuer, source] : sources_) {
      if (!issuer.starts_with(kFileIssuer)) issuers.push_back(issuer);
    }
    return issuers;
  }

  void Authenticate(std::string_view authorization,
                    Callback<Caller> done) override {
    if (!required()) return done(Caller::Unrestricted());
    const std::string_view token = BearerToken(authorization);
    if (token.empty()) return done(Refusal("a bearer token is required"));
    if (std::optional<Caller> caller = cache_.Find(token)) {
      return done(*std::move(caller));
    }
    Verify(std::string(token), std::move(done));
  }

  void Stop() override {
    for (const auto& [issuer, source] : sources_) source->Stop();
  }

 private:
  void Verify(std::string token, Callback<Caller> done) {
    std::optional<Jwt> jwt = DecodeJwt(token);
    if (!jwt) return done(Refusal("the bearer token is not a valid JWT"));
    if (const auto tenant = TenantOf(trust_, jwt->claims); !tenant.ok()) {
      return done(tenant.status());
    }
    if (jwt->algorithm != "EdDSA" && jwt->algorithm != "RS256" &&
        jwt->algorithm != "ES256") {
      return done(
          Refusal("the token's algorithm is none of EdDSA, RS256 and ES256"));
    }
    KeySource* source = sources_.at(jwt->claims.issuer).get();
    KeySource::Keys tried = source->IfFresh();
    if (tried && IsSignedBy(*jwt, *tried)) {
      return done(Accept(token, jwt->claims, source, std::move(tried)));
    }
    // The issuer may have a key that is new to us.
    source->Load([this, source, tried = std::move(tried),
                  token = std::move(token), jwt = *std::move(jwt),
                  done = std::move(done)](
                     absl::StatusOr<KeySource::Keys> keys) mutable {
      if (!keys.ok()) return done(keys.status());
      if (*keys == tried || !IsSignedBy(jwt, **keys)) {
        return done(Refusal(
            "the token's signature is not valid for any key of its issuer"));
      }
      done(Accept(token, jwt.claims, source, *std::move(keys)));
    });
  }

  absl::StatusOr<Caller> Accept(const std::string& token, const Claims& claims,
                                KeySource* source, KeySource::Keys keys) {
    absl::StatusOr<Caller> caller = Admit(trust_, claims, absl::Now());
    if (caller.ok()) cache_.Add(token, {*caller, source, std::move(keys)});
    return caller;
  }

  const Trust trust_;
  TokenCache cache_;
  const Sources sources_;  // Last, since their threads use the rest.
};

}  // namespace

absl::StatusOr<std::unique_ptr<Authenticator>> NewAuthenticator(
    const AuthOptions& options) {
  absl::StatusOr<Trust> trust = ResolveTrust(options);
  if (!trust.ok()) return trust.status();
  Sources sources;
  for (const auto& [issuer, tenant] : trust->issuers) {
    absl::StatusOr<std::unique_ptr<KeySource>> source =
        issuer.starts_with(kFileIssuer)
            ? NewFileKeySource(issuer.substr(kFileIssuer.size()))
            : NewOidcKeySource(issuer);
    if (!source.ok()) return source.status();
    sources.emplace(issuer, *std::move(source));
  }
  return std::make_unique<JwtAuthenticator>(*std::move(trust),
                                            std::move(sources));
}

}  // namespace erun::status
