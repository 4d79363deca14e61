// JSON Web Tokens and their keys. Only jwt.cc sees jwt-cpp, OpenSSL and JSON.
#ifndef SERVER_AUTH_JWT_H_
#define SERVER_AUTH_JWT_H_

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"

namespace erun::status {

// The members of a JSON object. One that is no string is empty.
using StringMembers = std::map<std::string, std::string>;

// What a token says. None of it is to be believed until a key verifies it.
struct Claims {
  std::string issuer;
  std::string subject;
  std::vector<std::string> audiences;
  std::vector<std::string> scopes;  // The words of `scope`, and `roles`.
  std::optional<absl::Time> not_before;
  std::optional<absl::Time> expires;
  StringMembers others;  // When decoded, every claim.
};

struct Jwt {
  std::string algorithm;
  std::string key_id;
  Claims claims;
  std::string signed_part;
  std::string signature;
};

// A public key. It has one algorithm, so a token cannot choose another.
struct PublicKey {
  std::string id;
  std::string algorithm;
  std::function<bool(const Jwt&)> verifies;
};
using KeySet = std::vector<PublicKey>;

// An Ed25519 key, as PEM.
struct KeyPair {
  std::string private_key;
  std::string public_key;
};

// Takes a token apart, without verifying it. Empty if it is malformed.
std::optional<Jwt> DecodeJwt(const std::string& token);

// Whether one of `keys` made the token's signature.
bool IsSignedBy(const Jwt& token, const KeySet& keys);

// Reads an Ed25519 public key in PEM.
absl::StatusOr<KeySet> ParsePublicKey(const std::string& pem);

// Reads the RS256, ES256 and EdDSA signing keys of a JWKS, and skips the rest.
absl::StatusOr<KeySet> ParseJwks(std::string_view json);

// Reads a JSON object, such as a provider's discovery document.
absl::StatusOr<StringMembers> ParseStringMembers(std::string_view json);

absl::StatusOr<KeyPair> GenerateKeyPair();

// Returns a token in erun's form, signed with an Ed25519 private key in PEM.
absl::StatusOr<std::string> SignJwt(const Claims& claims,
                                    const std::string& private_key);

}  // namespace erun::status

#endif  // SERVER_AUTH_JWT_H_
