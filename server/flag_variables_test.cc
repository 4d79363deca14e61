#include "server/flag_variables.h"

#include <cstdlib>

#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace erun::status {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

std::vector<std::string> From(const char* value, bool repeatable,
                              const std::vector<std::string>& arguments = {}) {
  setenv("ERUN_STATUS_A_B", value, /*replace=*/1);
  return ArgumentsFromVariable("--a-b", repeatable, arguments);
}

TEST(FlagVariablesTest, KeepsOneValueWhole) {
  EXPECT_THAT(From("x, y\r\n", false), ElementsAre("--a-b=x, y"));
  EXPECT_THAT(From(" \n", false), IsEmpty());
}

TEST(FlagVariablesTest, SplitsARepeatableFlagsValues) {
  EXPECT_THAT(From("x, y\\z\r\n\"g:Dev, Ops=r\"", true),
              ElementsAre("--a-b=x", "--a-b=y\\z", "--a-b=g:Dev, Ops=r"));
}

TEST(FlagVariablesTest, GivesWayToTheCommandLine) {
  EXPECT_THAT(From("x", true, {"--a-b", "y"}), IsEmpty());
  EXPECT_THAT(From("x", true, {"--a-b=y"}), IsEmpty());
  EXPECT_THAT(From("x", true, {"--a-b-c=y"}), ElementsAre("--a-b=x"));
}

}  // namespace
}  // namespace erun::status
