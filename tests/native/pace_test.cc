#include "native/cli/commands/pace.h"

#include <gtest/gtest.h>

namespace millrace {
namespace {

TEST(Pace, KeepsItsRateAndDoesNotBurstAfterAStall) {
  Pace pace(1000);
  EXPECT_EQ(pace.step(), 20);
  EXPECT_EQ(pace.Book(20, 5), 5);
  EXPECT_EQ(pace.Book(20, 6), 25);
  EXPECT_EQ(pace.Book(20, 60), 45);
  EXPECT_EQ(pace.Book(20, 9000), 9000);
  EXPECT_EQ(Pace(0.5).step(), 1);
  EXPECT_EQ(Pace(0).Book(1 << 20, 7), 7);
}

}  // namespace
}  // namespace millrace
