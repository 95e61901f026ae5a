#include "core/runtime/memory_budget.h"

#include <gtest/gtest.h>

namespace millrace {
namespace {

TEST(MemoryBudget, AStreamAloneIsFullFromTheLimitOn) {
  MemoryBudget budget(1000, 2);
  budget.Hear(0, Holding{1, 400});
  budget.Hear(1, Holding{1, 599});
  EXPECT_FALSE(budget.IsFull(1));
  EXPECT_TRUE(budget.IsFull(1, 1));
  budget.Hear(1, Holding{1, 600});
  EXPECT_TRUE(budget.IsFull(1));
  budget.Hear(0, Holding{1, 10});
  EXPECT_FALSE(budget.IsFull(1));
}

TEST(MemoryBudget, TheLargestStreamIsTheFirstToBeFull) {
  MemoryBudget budget(1000, 1);
  budget.Hear(0, Holdings{{1, 623}, {2, 300}});
  EXPECT_TRUE(budget.IsFull(1));
  EXPECT_FALSE(budget.IsFull(2));
  EXPECT_FALSE(budget.IsFull(2, 30));
  EXPECT_TRUE(budget.IsFull(2, 40));
}

TEST(MemoryBudget, ASmallStreamGoesOnHoweverFarAnotherHasOvershot) {
  MemoryBudget budget(1000, 1);
  budget.Hear(0, Holdings{{1, 3000}, {2, 124}});
  EXPECT_FALSE(budget.IsFull(2));
  EXPECT_TRUE(budget.IsFull(2, 1));
}

TEST(MemoryBudget, SnapshotsCountAndGetHalfOfWhatStreamsLeave) {
  MemoryBudget budget(1000, 1);
  budget.Hear(0, Holdings{{Holding::kSnapshots, 400}, {1, 600}});
  EXPECT_TRUE(budget.IsFull(1));
  EXPECT_EQ(budget.SnapshotAllowance(), 200);
  budget.Hear(0, Holding{1, 990});
  EXPECT_EQ(budget.SnapshotAllowance(), 125);
}

TEST(MemoryBudget, MorselsShrinkWithWidthAndWithTheLimit) {
  EXPECT_EQ(MaxMorselBytes(128, kDefaultMemoryBytes), kMiB);
  EXPECT_EQ(MaxMorselBytes(kMaxColumns, kDefaultMemoryBytes), 32 * kKiB);
  EXPECT_EQ(MaxMorselBytes(32, 1), 256 * kKiB);
  EXPECT_EQ(MaxMorselBytes(kMaxColumns, 1), 2 * kKiB);
}

}  // namespace
}  // namespace millrace
