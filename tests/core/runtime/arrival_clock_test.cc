#include "core/runtime/arrival_clock.h"

#include <gtest/gtest.h>

namespace millrace {
namespace {

TEST(ArrivalClock, IgnoresAStampFromBeforeAStepBack) {
  constexpr double kNoon = 43'200'000;
  constexpr double kHour = 3'600'000;
  ArrivalClock clock;
  clock.Tick(kNoon);
  EXPECT_EQ(clock.Tick(kNoon - kHour), kNoon);
  EXPECT_EQ(clock.Tick(kNoon - 1), kNoon);
  EXPECT_EQ(clock.Tick(kNoon - kHour + 100), kNoon);
  EXPECT_EQ(clock.Tick(kNoon - kHour + 600), kNoon + 500);
}

}  // namespace
}  // namespace millrace
