#include "server/service/wait_goal.h"

#include <string_view>

#include "gtest/gtest.h"

namespace erun::status {
namespace {

bool NeedsEndedSessions(std::string_view until) {
  return WaitGoal::Parse(until).value().needs_ended_sessions();
}

TEST(WaitGoalTest, NeedsEndedSessionsOnlyIfOneCouldMeetTheGoal) {
  for (const char* until :
       {"exited", "oom-killed", "ended", "idle", "busy, ended"}) {
    EXPECT_TRUE(NeedsEndedSessions(until)) << until;
  }
  for (const char* until : {"needs-you", "busy,finished", "stale"}) {
    EXPECT_FALSE(NeedsEndedSessions(until)) << until;
  }
}

}  // namespace
}  // namespace erun::status
