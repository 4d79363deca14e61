#include "server/transport/protocols/framing.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>

#include "absl/strings/escaping.h"
#include "server/base/errors.h"

namespace erun::status {
namespace {

using testing::HasSubstr;

Framing Of(const std::string& type) {
  return Framing::OfContentType("application/" + type).value();
}

// Returns the message, or the error's words.
std::string Read(const std::string& type, const std::string& compression,
                 const std::string& hex) {
  std::string body;
  EXPECT_TRUE(absl::HexStringToBytes(hex, &body));
  const absl::StatusOr<std::string> message =
      Unframe(Of(type), compression, body);
  return message.ok() ? *message : std::string(message.status().message());
}

TEST(FramingTest, ATypeIsKnownInAnyCaseAndWithParameters) {
  EXPECT_TRUE(Of("JSON ; charset=utf-8").is_json);
  EXPECT_EQ(Of("grpc-web-text").protocol, Protocol::kGrpcWeb);
  EXPECT_FALSE(Framing::OfContentType("application/grpc+thrift"));
}

TEST(FramingTest, ARequestIsOneWholeFrame) {
  EXPECT_EQ(Read("grpc", "", "00000000026869"), "hi");
  EXPECT_EQ(Read("proto", "", "6869"), "hi");
  for (const char* hex : {"", "00000000", "00000000036869",
                          "000000000168000000000169", "00ffffffff68"}) {
    EXPECT_THAT(Read("grpc", "", hex), HasSubstr("one whole frame")) << hex;
  }
  EXPECT_THAT(Read("connect+proto", "", "02000000026869"), HasSubstr("flags"));
}

TEST(FramingTest, TextMayComeInPaddedPieces) {
  EXPECT_EQ(Unframe(Of("grpc-web-text"), "", "AAAAAAI=aA==aQ==").value_or(""),
            "hi");
  EXPECT_FALSE(Unframe(Of("grpc-web-text"), "", "AAAA*AAI=").ok());
}

TEST(FramingTest, CompressionIsUndoneOrNamed) {
  const std::string deflated = "789ccbc80400013b00d2";
  EXPECT_EQ(Read("grpc", "deflate", "010000000a" + deflated), "hi");
  EXPECT_EQ(Read("grpc", "br", "00000000026869"), "hi");
  EXPECT_THAT(Read("grpc", "", "010000000a" + deflated),
              HasSubstr("no header says how"));
  EXPECT_THAT(Read("proto", "br", deflated),
              HasSubstr("\"br\" is not supported"));
  for (const std::string& broken : {deflated.substr(0, 12), deflated + "00"}) {
    EXPECT_THAT(Read("proto", "gzip", broken), HasSubstr("not valid gzip"));
  }
}

TEST(FramingTest, AQueryHoldsAMessage) {
  EXPECT_EQ(ParseQuery("connect=v1&encoding=json&message=%7B+%7D")->message,
            "{ }");
  EXPECT_EQ(ParseQuery("base64=1&message=-_8&other&encoding=proto")->message,
            "\xfb\xff");
  for (const char* query :
       {"", "encoding=xml", "encoding=json&connect=v2",
        "encoding=json&message=%", "encoding=proto&base64=1&message=*"}) {
    EXPECT_FALSE(ParseQuery(query).ok()) << query;
  }
}

TEST(FramingTest, AnErrorsWordsCannotForgeATrailer) {
  const absl::Status error =
      Error(ErrorCode::kNotFound, "é%\r\ngrpc-status: 0");
  EXPECT_THAT(
      EndingOf(Of("grpc"), error).trailers,
      testing::StartsWith(
          "grpc-status: 5\r\ngrpc-message: %C3%A9%25%0D%0Agrpc-status: 0\r\n"));
  EXPECT_EQ(EndingOf(Of("proto"), error).http_status, 404);
}

}  // namespace
}  // namespace erun::status
