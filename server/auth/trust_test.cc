#include "server/auth/trust.h"

#include <cstdlib>
#include <functional>
#include <map>
#include <string>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "server/auth/fetch.h"

namespace erun::status {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Pair;
using Variables = std::map<std::string, std::string>;

absl::StatusOr<Trust> Resolve(const AuthOptions& options,
                              const Variables& variables) {
  for (const auto& [name, value] : variables) {
    setenv(name.c_str(), value.c_str(), 1);
  }
  absl::StatusOr<Trust> trust = ResolveTrust(options);
  for (const auto& [name, value] : variables) unsetenv(name.c_str());
  return trust;
}

TEST(ResolveTrustTest, FlagsOutrankTheObjectWhichOutranksTheSingleIssuer) {
  const absl::StatusOr<Trust> trust = Resolve(
      {.trusted_issuers = {"file:///a=flag", "file:///x=y/k"}, .tenant = "own"},
      {{"ERUN_MCP_TRUSTED_ISSUERS", R"({"file:///a":"o","file:///b":"o"})"},
       {"ERUN_MCP_TRUSTED_ISSUER", "file:///b"},
       {"ERUN_MCP_AUDIENCE", " aud\n"}});
  ASSERT_TRUE(trust.ok()) << trust.status();
  EXPECT_THAT(trust->issuers,
              ElementsAre(Pair("file:///a", "flag"), Pair("file:///b", "o"),
                          Pair("file:///x=y/k", "own")));
  EXPECT_EQ(trust->audience, "aud");
}

TEST(ResolveTrustTest, FailsClosed) {
  const struct {
    AuthOptions options;
    Variables variables;
    const char* want;
  } kCases[] = {
      {{}, {{"ERUN_MCP_TRUSTED_ISSUERS", "{"}}, "not a JSON object"},
      {{}, {{"ERUN_MCP_TRUSTED_ISSUERS", "[]"}}, "not a JSON object"},
      {{}, {{"ERUN_MCP_TRUSTED_ISSUERS", R"({"file:///k":1})"}}, "no tenant"},
      {{}, {{"ERUN_MCP_TRUSTED_ISSUER", "file:///k"}}, "must be bound"},
      {{.hosted = true}, {}, "always authenticates"},
      {{.audience = "a"}, {}, "need --trusted-issuer"},
      {{.trusted_issuers = {""}, .tenant = "t"}, {}, "must be file://"},
      {{.trusted_issuers = {"file://k"}, .tenant = "t"}, {}, "absolute path"},
      {{.trusted_issuers = {"file:///k="}, .tenant = "t"}, {}, "no tenant"},
      {{.trusted_issuers = {"file:///k"}, .hosted = true}, {}, "no tenant"},
      {{.trusted_issuers = {"file:///k=a", "file:///k=b"}}, {}, "two tenants"},
      {{.trusted_issuers = {"https://id.test"}, .tenant = "t"},
       {},
       "needs --audience"},
      {{.trusted_issuers = {"http://id.test"}, .audience = "a", .tenant = "t"},
       {},
       "on loopback"},
  };
  for (const auto& [options, variables, want] : kCases) {
    EXPECT_THAT(Resolve(options, variables).status().message(),
                HasSubstr(want));
  }
}

TEST(IsTrustworthyUrlTest, TakesHttpsAndLoopbackOnly) {
  for (const char* url : {"https://id.test/a", "http://127.0.0.1:1",
                          "http://localhost/", "http://[::1]:1"}) {
    EXPECT_TRUE(IsTrustworthyUrl(url)) << url;
  }
  for (const char* url :
       {"", "id.test", "ftp://localhost", "file:///k", "http://id.test",
        "http://127.0.0.1.id.test", "http://localhost@id.test",
        "https://user:secret@id.test"}) {
    EXPECT_FALSE(IsTrustworthyUrl(url)) << url;
  }
}

TEST(AdmitTest, ChecksEachClaim) {
  const absl::Time now = absl::FromUnixSeconds(1'000'000);
  const Trust trust = {.issuers = {{"own", "acme"}, {"shared", ""}},
                       .audience = "us",
                       .tenant_claim = "org"};
  const auto second = absl::Seconds(1);
  // A tenant, or a part of the refusal.
  const std::pair<std::function<void(Claims&)>, const char*> kCases[] = {
      {[](Claims&) {}, "tenant=acme"},
      {[](Claims& c) { c.issuer = "shared"; }, "tenant=globex"},
      {[](Claims& c) { c.issuer = "own/"; }, "issuer is not trusted"},
      {[](Claims& c) { c.issuer = "shared", c.others.clear(); }, "\"org\""},
      {[](Claims& c) { c.issuer = "shared", c.others["org"] = ""; }, "\"org\""},
      {[](Claims& c) { c.issuer = "shared", c.others["org"] += '\0'; },
       "\"org\""},
      {[](Claims& c) { c.expires.reset(); }, "no expiry"},
      {[&](Claims& c) { c.expires = now; }, "expired"},
      {[&](Claims& c) { c.not_before = now + 5 * second; }, "tenant=acme"},
      {[&](Claims& c) { c.not_before = now + 6 * second; }, "not valid yet"},
      {[](Claims& c) { c.audiences = {"use"}; }, "audience"},
      {[](Claims& c) { c.audiences.clear(); }, "audience"},
      {[](Claims& c) { c.scopes.clear(); }, "grants none"},
      {[](Claims& c) { c.scopes = {"erun:attach"}; }, "grants none"},
  };
  for (const auto& [change, want] : kCases) {
    Claims claims = {.issuer = "own",
                     .audiences = {"them", "us"},
                     .scopes = {"openid", "erun:read"},
                     .expires = now + second,
                     .others = {{"org", "globex"}}};
    change(claims);
    const absl::StatusOr<Caller> caller = Admit(trust, claims, now);
    EXPECT_THAT(caller.ok() ? "tenant=" + caller->tenant
                            : std::string(caller.status().message()),
                HasSubstr(want));
  }
}

}  // namespace
}  // namespace erun::status
