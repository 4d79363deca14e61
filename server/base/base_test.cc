#include <gtest/gtest.h>

#include <atomic>
#include <latch>

#include "server/base/errors.h"
#include "server/base/pool.h"
#include "server/base/text.h"

namespace erun::status {
namespace {

TEST(TextTest, TrimsUnicodeSpaceFromTheEndsOnly) {
  EXPECT_EQ(Trim("\u00a0 \ta b\u3000\r\n"), "a b");
  EXPECT_EQ(Trim(" \u2028"), "");
  EXPECT_EQ(Trim("à"), "à");  // Its last byte is that of U+00A0.
}

TEST(TextTest, SpellsOutWhatCouldDriveATerminal) {
  EXPECT_EQ(Printable("a\x1b[2J\n\x7f\u009b\"é"), R"(a\x1b[2J\n\x7f\u009b"é)");
  EXPECT_EQ(Quote("\"\\\t"), R"("\"\\\t")");
}

TEST(ErrorsTest, EachCodeKeepsItsKindAcrossTheWire) {
  for (int i = 0; i <= static_cast<int>(ErrorCode::kUnavailable); ++i) {
    const auto code = static_cast<ErrorCode>(i);
    const absl::Status error = Error(code, "why");
    const ErrorKind& kind = KindOf(error);
    EXPECT_EQ(kind.code, code);
    EXPECT_EQ(KindOf(ErrorNamed(kind.name, kind.grpc_code, "")).code, code);
  }
}

TEST(ErrorsTest, AForeignStatusIsInternalAndAMessageIsUtf8) {
  EXPECT_EQ(KindOf(absl::DataLossError("")).name, "INTERNAL_SERVER_ERROR");
  EXPECT_EQ(Error(ErrorCode::kNotFound, "a\xff").message(), "a\ufffd");
}

TEST(PoolTest, RefusesWhenFullOrStoppedAndFinishesWhatItTook) {
  std::atomic<int> ran = 0;
  std::atomic<int> refused = 0;
  const auto count = [&](const absl::Status& admitted) {
    ++(admitted.ok() ? ran : refused);
  };
  std::latch started(1);
  std::latch release(1);
  Pool pool(/*max_threads=*/1, /*max_queued=*/2);
  pool.Post([&](const absl::Status&) {
    started.count_down();
    release.wait();
  });
  started.wait();
  for (int i = 0; i < 3; ++i) pool.Post(count);
  EXPECT_EQ(refused, 1);
  release.count_down();
  pool.Stop();
  pool.Post(count);
  EXPECT_EQ(ran, 2);
  EXPECT_EQ(refused, 2);
}

}  // namespace
}  // namespace erun::status
