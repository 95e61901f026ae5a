#include "core/runtime/memory_budget.h"

#include <gtest/gtest.h>

namespace millrace {
namespace {

TEST(MemoryBudget, RefusesFromTheLimitOn) {
  MemoryBudget budget(1000, 2);
  budget.HearOfOthers(400);
  EXPECT_TRUE(budget.Admit(599).ok());
  EXPECT_FALSE(budget.Admit(600).ok());
}

TEST(MemoryBudget, ConfersAfterEachStepUpFromItsLeast) {
  MemoryBudget budget(3200, 4);
  EXPECT_FALSE(budget.MustConfer(100));
  EXPECT_TRUE(budget.MustConfer(101));
  EXPECT_FALSE(budget.MustConfer(201));
  EXPECT_TRUE(budget.MustConfer(900));
  // The others may have taken what this one freed.
  EXPECT_FALSE(budget.MustConfer(10));
  EXPECT_TRUE(budget.MustConfer(111));
}

TEST(MemoryBudget, ALoneWorkerNeverConfers) { EXPECT_FALSE(MemoryBudget(3200).MustConfer(5000)); }

TEST(MemoryBudget, BatchesShrinkWithWidthAndWithTheLimit) {
  EXPECT_EQ(MemoryBudget().MaxBatchBytes(128), kMiB);
  EXPECT_EQ(MemoryBudget().MaxBatchBytes(kMaxColumns), 32 * kKiB);
  EXPECT_EQ(MemoryBudget(1).MaxBatchBytes(32), 256 * kKiB);
  EXPECT_EQ(MemoryBudget(1).MaxBatchBytes(kMaxColumns), 2 * kKiB);
}

}  // namespace
}  // namespace millrace
