#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <random>
#include <string>
#include <string_view>
#include <utility>

#include "absl/time/time.h"
#include "library.json.h"
#include "proto/runtime/decoder.h"
#include "proto/runtime/json_writer.h"

namespace erun::json {
namespace {

using ::library::Book;

TEST(WriterTest, EscapesAsGoDoesAtEveryOffset) {
  const std::pair<std::string_view, std::string_view> kCases[] = {
      {"\"\\/", R"(\"\\/)"},
      {"<>&", R"(\u003c\u003e\u0026)"},
      {"\b\f\n\r\t", R"(\b\f\n\r\t)"},
      {std::string_view("\0\x1f\x7f", 3), "\\u0000\\u001f\x7f"},
      {"é😀", "é😀"},
      {"\u2028\u2029", R"(\u2028\u2029)"},
      {"\xff", R"(\ufffd)"},
      {"\xe2\x82", R"(\ufffd\ufffd)"},
      {"\xed\xa0\x80", R"(\ufffd\ufffd\ufffd)"},
  };
  for (const auto& [text, escaped] : kCases) {
    for (size_t offset = 0; offset < 40; ++offset) {
      const std::string before(offset, 'x');
      const std::string after(offset % 2 * 20, 'y');
      Writer out;
      out.String(absl::StrCat(before, text, after));
      EXPECT_EQ(out.json(), absl::StrCat("\"", before, escaped, after, "\""));
    }
  }
}

TEST(WriterTest, WritesTimesAsAbseilDoes) {
  std::mt19937_64 random(1);
  std::uniform_int_distribution<int64_t> seconds(-62135596800, 253402300799);
  for (int i = 0; i < 5000; ++i) {
    google::protobuf::Timestamp stamp;
    stamp.set_seconds(seconds(random));
    stamp.set_nanos(static_cast<int>(random() % 1000 * (i % 2 ? 1 : 1000000)));
    const absl::Time time = absl::FromUnixSeconds(stamp.seconds()) +
                            absl::Nanoseconds(stamp.nanos());
    for (const auto& [times, format] :
         {std::pair(Times::kWholeSeconds, R"("%E4Y-%m-%dT%H:%M:%SZ")"),
          std::pair(Times::kExact, R"("%E4Y-%m-%dT%H:%M:%E*SZ")")}) {
      Writer out(times);
      out.Time(stamp);
      ASSERT_EQ(out.json(),
                absl::FormatTime(format, time, absl::UTCTimeZone()));
    }
  }
}

TEST(IndentTest, LeavesStringsAndEmptyValuesAlone) {
  EXPECT_EQ(Indent(R"({"a":[],"b\"{":[1,{}]})"),
            "{\n  \"a\": [],\n  \"b\\\"{\": [\n    1,\n    {}\n  ]\n}\n");
}

// Returns the book that `json` reads as, or else the error.
std::string Read(std::string_view json, Source source = Source::kFile) {
  Book book;
  const absl::Status status = Decode(json, &book, source);
  return status.ok() ? Encode(book, Times::kExact)
                     : std::string(status.message());
}

TEST(DecodeTest, ReadsWhatTheEncoderWrites) {
  constexpr std::string_view kJson =
      R"({"ISBN":"é\n","onLoan":true,"floor":0,"words":-9223372036854775808,)"
      R"("binding":"hard-cover","class":["a"],"loans":{"k":{"period":)"
      R"(-1500000000,"due":"2026-01-02T03:04:05.06Z"}}})";
  EXPECT_EQ(Read(kJson), kJson);
}

TEST(DecodeTest, IsLenientAsGoIs) {
  EXPECT_EQ(Read(R"({"isbn":"1","x":[{},123456789012345678901234567890],)"
                 R"("floor":null,"words":2.0,)"
                 R"("printed":"0001-01-01T00:00:00Z"})"),
            R"({"ISBN":"1","onLoan":false,"words":2})");
  EXPECT_EQ(Read(R"({"printed":"2026-01-02T03:00:00+02:00"})"),
            R"({"ISBN":"","onLoan":false,"printed":"2026-01-02T01:00:00Z"})");
  EXPECT_EQ(Read(R"({"on_loan":true} {"more":1})", Source::kHttpBody),
            R"({"ISBN":"","onLoan":true})");
}

TEST(DecodeTest, NamesTheKeyAndTheFlaw) {
  const std::pair<std::string, std::string_view> kCases[] = {
      {"", "invalid JSON: it is empty"},
      {"{} {}", "invalid JSON: a bracket"},
      {"[]", "the JSON must be an object"},
      {"{\"ISBN\":\"\xff\"}", "UTF-8"},
      {R"({"ISBN":"\ud800"})", "invalid JSON"},
      {R"({"ISBN":1})", "ISBN must be a string"},
      {R"({"onLoan":"yes"})", "onLoan must be true or false"},
      {R"({"floor":2147483648})", "floor must be a 32-bit integer"},
      {R"({"words":1.5})", "words must be a 64-bit integer"},
      {R"({"words":9223372036854775808})", "words must be a 64-bit integer"},
      {R"({"words":123456789012345678901})", "words must be a 64-bit integer"},
      {R"({"ISBN":123456789012345678901})", "ISBN must be a string"},
      {R"({"binding":"glue"})", R"(hard-cover, soft-cover; got "glue")"},
      {R"({"class":"a"})", "class must be an array"},
      {R"({"loans":{"k":{"due":"soon"}}})", R"(loans."k".due must be an RFC)"},
      {R"({"printed":"infinite-future"})", "printed must be an RFC 3339 time"},
  };
  for (const auto& [json, error] : kCases) {
    EXPECT_THAT(Read(json), testing::HasSubstr(error)) << json;
  }
  EXPECT_EQ(Read(R"({"isbn":""})", Source::kToolArguments),
            R"(unknown argument "isbn")");
}

TEST(DecodeTest, BoundsNesting) {
  const auto nested = [](size_t depth) {
    return R"({"x":)" + std::string(depth - 1, '[') + "0" +
           std::string(depth - 1, ']') + "}";
  };
  EXPECT_EQ(Read(nested(kMaxDepth)), Read("{}"));
  EXPECT_EQ(Read(nested(kMaxDepth + 1)),
            "invalid JSON: it nests more than 64 deep");
}

}  // namespace
}  // namespace erun::json
