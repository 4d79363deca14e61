#include "client/cli/connect/endpoint.h"

#include <cstdlib>
#include <utility>

#include "gtest/gtest.h"

namespace erun::status::cli {
namespace {

// Resolving an endpoint opens no connection.
class EndpointTest : public testing::Test {
 protected:
  void SetUp() override { setenv("ERUN_STATUS_TOKEN", "a.b.c", 1); }
  void TearDown() override { unsetenv("ERUN_STATUS_TOKEN"); }
};

TEST_F(EndpointTest, SendsATokenInClearOnlyToLoopback) {
  const std::pair<const char*, bool> kCases[] = {
      {"127.0.0.1:1", true},
      {"127.9.8.7:1", true},
      {"[::1]:1", true},
      {"LocalHost:1", true},
      {"192.0.2.1:1", false},
      {"[2001:db8::1]:1", false},
      {"127.0.0.1.invalid:1", false},
      {"localhost.invalid:1", false},
  };
  for (const auto& [address, loopback] : kCases) {
    SCOPED_TRACE(address);
    EXPECT_EQ(ResolveEndpoint({.address = address}).ok(), loopback);
    EXPECT_TRUE(ResolveEndpoint({.address = address, .tls = true}).ok());
    EXPECT_TRUE(
        ResolveEndpoint({.address = address, .allow_cleartext_token = true})
            .ok());
  }
}

TEST_F(EndpointTest, TakesNothingButHostAndPort) {
  for (const char* address :
       {"localhost", ":1", "localhost:", "localhost:0", "localhost:65536",
        "::1:1", "http://localhost:1", "x.invalid/localhost:1"}) {
    EXPECT_FALSE(ResolveEndpoint({.address = address, .tls = true}).ok())
        << address;
  }
}

}  // namespace
}  // namespace erun::status::cli
