#include "core/runtime/memory_budget.h"

#include <gtest/gtest.h>

namespace millrace {
namespace {

TEST(MemoryBudget, RefusesFromTheLimitOn) {
  MemoryBudget budget(1000, 2);
  budget.Hear(0, 400);
  budget.Hear(1, 599);
  EXPECT_TRUE(budget.Admit().ok());
  budget.Hear(1, 600);
  EXPECT_FALSE(budget.Admit().ok());
  budget.Hear(0, 10);
  EXPECT_TRUE(budget.Admit().ok());
}

TEST(MemoryBudget, MorselsShrinkWithWidthAndWithTheLimit) {
  EXPECT_EQ(MaxMorselBytes(128, kDefaultMemoryBytes), kMiB);
  EXPECT_EQ(MaxMorselBytes(kMaxColumns, kDefaultMemoryBytes), 32 * kKiB);
  EXPECT_EQ(MaxMorselBytes(32, 1), 256 * kKiB);
  EXPECT_EQ(MaxMorselBytes(kMaxColumns, 1), 2 * kKiB);
}

}  // namespace
}  // namespace millrace
