#include "server/auth/jwt_authenticator.h"

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <future>
#include <string>
#include <utility>

#include "absl/strings/escaping.h"
#include "absl/time/clock.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "server/auth/jwt.h"
#include "server/base/errors.h"

namespace erun::status {
namespace {

using ::testing::HasSubstr;

class JwtAuthenticatorTest : public testing::Test {
 protected:
  void SetUp() override {
    Publish(key_);
    auto made = NewAuthenticator(
        {.trusted_issuers = {"file://" + path_}, .tenant = "acme"});
    ASSERT_TRUE(made.ok()) << made.status();
    authenticator_ = *std::move(made);
  }

  void Publish(const KeyPair& key) { std::ofstream(path_) << key.public_key; }

  std::string Header(const KeyPair& key) const {
    return "Bearer " + *SignJwt({.issuer = "file://" + path_,
                                 .expires = absl::Now() + absl::Hours(1)},
                                {{"scope", "erun:read"}}, key.private_key);
  }

  absl::StatusOr<Caller> Ask(const std::string& header) {
    std::promise<absl::StatusOr<Caller>> promise;
    auto future = promise.get_future();
    authenticator_->Authenticate(
        header, [promise = std::move(promise)](auto caller) mutable {
          promise.set_value(std::move(caller));
        });
    return future.get();
  }

  const std::string path_ = testing::TempDir() + "issuer.pub";
  const KeyPair key_ = *GenerateKeyPair();
  std::unique_ptr<Authenticator> authenticator_;
};

TEST_F(JwtAuthenticatorTest, GivesTheTokensTenantAndScopes) {
  const absl::StatusOr<Caller> caller = Ask(Header(key_));
  ASSERT_TRUE(caller.ok()) << caller.status();
  EXPECT_EQ(caller->tenant, "acme");
  EXPECT_TRUE(caller->Has("erun:read"));
  EXPECT_FALSE(caller->Has("erun:operate"));
  EXPECT_TRUE(Ask("bEARER  " + Header(key_).substr(7)).ok());
}

TEST_F(JwtAuthenticatorTest, ARememberedTokenDiesWithItsKey) {
  const std::string header = Header(key_);
  ASSERT_TRUE(Ask(header).ok());
  const KeyPair next = *GenerateKeyPair();
  Publish(next);
  EXPECT_THAT(Ask(header).status().message(), HasSubstr("signature"));
  EXPECT_TRUE(Ask(Header(next)).ok());
  std::filesystem::remove(path_);
  EXPECT_THAT(Ask(Header(next)).status().message(), HasSubstr("no usable key"));
  Publish(key_);
  EXPECT_TRUE(Ask(header).ok());
}

TEST_F(JwtAuthenticatorTest, NoAlterationOfARememberedTokenPasses) {
  const std::string header = Header(key_);
  ASSERT_TRUE(Ask(header).ok());
  // Part of the last character is only padding.
  for (size_t at = 0; at + 1 < header.size(); ++at) {
    std::string altered = header;
    altered[at] = altered[at] == '0' ? '1' : '0';
    EXPECT_EQ(KindOf(Ask(altered).status()).http_status, 401) << altered;
    EXPECT_EQ(KindOf(Ask(header.substr(0, at)).status()).http_status, 401);
  }
}

TEST_F(JwtAuthenticatorTest, RefusesWhatIsNoJwt) {
  const auto with_claims = [](const std::string& json) {
    return "Bearer e30." + absl::WebSafeBase64Escape(json) + ".";
  };
  for (const std::string& header :
       {std::string("Bearer .."), std::string("Bearer \xff.\xff.\xff"),
        with_claims("[]"), with_claims(R"({"exp":"soon"})"),
        with_claims(std::string(10'000, '['))}) {
    EXPECT_THAT(Ask(header).status().message(), HasSubstr("not a valid JWT"));
  }
}

TEST_F(JwtAuthenticatorTest, AKeyFileThatIsNoPublicKeyStopsStartUp) {
  std::ofstream(path_) << key_.private_key;
  EXPECT_EQ(
      NewAuthenticator({.trusted_issuers = {"file://" + path_}, .tenant = "a"})
          .status()
          .message(),
      path_ + " is not an Ed25519 PUBLIC KEY in PEM");
}

TEST_F(JwtAuthenticatorTest, WithNoIssuerAnybodyMayDoAnything) {
  authenticator_ = *NewAuthenticator({});
  EXPECT_FALSE(authenticator_->required());
  EXPECT_TRUE(Ask("")->Has("erun:admin"));
}

}  // namespace
}  // namespace erun::status
