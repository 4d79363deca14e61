#include "server/transport/backlog.h"

#include <gtest/gtest.h>

#include <chrono>
#include <future>
#include <memory>
#include <optional>
#include <utility>

#include "absl/synchronization/notification.h"

namespace erun::status {
namespace {

constexpr std::chrono::milliseconds kSoon(20);
constexpr std::chrono::hours kNever(1);

// Has a reply wait for room, and gives what comes of it.
std::future<absl::StatusCode> Wait(Backlog& backlog, size_t bytes) {
  std::promise<absl::StatusCode> outcome;
  std::future<absl::StatusCode> result = outcome.get_future();
  backlog.WaitForRoom(bytes, [outcome = std::move(outcome)](
                                 const absl::Status& status) mutable {
    outcome.set_value(status.code());
  });
  return result;
}

// A client that takes nothing, and whose reply is freed when it is dropped.
struct SlowClient {
  SlowClient(Backlog& backlog, size_t bytes) {
    entry.emplace(backlog, bytes, [this] {
      counted.WaitForNotification();
      entry.reset();
      dropped.Notify();
    });
    counted.Notify();
  }

  absl::Notification counted, dropped;
  std::optional<Backlog::Entry> entry;
};

TEST(BacklogTest, AReplyWaitsUntilAnotherIsTaken) {
  Backlog backlog({.bytes = 100, .grace = kNever, .timeout = kNever});
  SlowClient first(backlog, 99);
  EXPECT_FALSE(backlog.full());
  SlowClient second(backlog, 1);
  EXPECT_TRUE(backlog.full());
  auto reply = Wait(backlog, 50);
  EXPECT_EQ(reply.wait_for(kSoon), std::future_status::timeout);
  second.entry.reset();
  EXPECT_EQ(reply.get(), absl::StatusCode::kOk);
  EXPECT_FALSE(backlog.full());
}

TEST(BacklogTest, DropsTheSlowestClientsAndOnlyAsManyAsItNeedsTo) {
  Backlog backlog({.bytes = 100, .grace = kSoon, .timeout = kNever});
  SlowClient oldest(backlog, 60);
  SlowClient newest(backlog, 60);
  EXPECT_FALSE(oldest.dropped.WaitForNotificationWithTimeout(
      absl::FromChrono(3 * kSoon)));
  EXPECT_EQ(Wait(backlog, 50).get(), absl::StatusCode::kOk);
  EXPECT_TRUE(oldest.dropped.HasBeenNotified());
  EXPECT_FALSE(newest.dropped.HasBeenNotified());
}

TEST(BacklogTest, DropsAClientAtTheTimeoutOrWhenFarOverTheLimit) {
  const struct {
    std::chrono::milliseconds timeout;
    size_t bytes;
  } kCases[] = {{kSoon, 1}, {kNever, 200}};
  for (const auto& [timeout, bytes] : kCases) {
    Backlog backlog({.bytes = 100, .grace = kSoon, .timeout = timeout});
    SlowClient client(backlog, bytes);
    EXPECT_TRUE(
        client.dropped.WaitForNotificationWithTimeout(absl::Seconds(30)))
        << bytes;
  }
}

TEST(BacklogTest, BoundsTheRepliesThatWaitAndFailsThemAtAStop) {
  Backlog backlog({.bytes = 100, .grace = kNever, .timeout = kNever});
  const SlowClient client(backlog, 100);
  auto older = Wait(backlog, 60);
  auto newer = Wait(backlog, 60);
  EXPECT_EQ(older.get(), absl::StatusCode::kResourceExhausted);
  backlog.Stop();
  EXPECT_EQ(newer.get(), absl::StatusCode::kUnavailable);
  EXPECT_EQ(Wait(backlog, 1).get(), absl::StatusCode::kUnavailable);
}

}  // namespace
}  // namespace erun::status
