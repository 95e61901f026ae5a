#include "core/execution/operators/group_finder.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>

namespace millrace {
namespace {

// One label can serve every row of a batch, and each encoded key has a copy of it.
TEST(GroupFinder, EncodesLongKeysAFewAtATime) {
  Column labels(Type::kCategory);
  labels.codes.assign(kBatchRows, labels.labels->Intern(std::string(kMiB / 4, 'x')));
  Column numbers(Type::kNumber);
  numbers.numbers.resize(kBatchRows);
  std::iota(numbers.numbers.begin(), numbers.numbers.end(), 0.5);

  GroupFinder finder;
  finder.SetKeys({labels.From(0), numbers.From(0)}, kBatchRows);
  AggregateHashTable groups({}, /*keyed=*/true);
  Mask rows = Mask::All(kBatchRows);
  size_t offered = 0;
  size_t longest_run = 0;  // Of keys that lie one after another in memory.
  size_t run = 0;
  const char* last_end = nullptr;
  finder.Find(groups, rows, [&](std::string_view key) {
    run = key.size() + (key.data() == last_end ? run : 0);
    longest_run = std::max(longest_run, run);
    last_end = key.data() + key.size();
    ++offered;
    return false;
  });
  EXPECT_EQ(offered, kBatchRows);
  EXPECT_GT(longest_run, kMiB / 2);
  EXPECT_LT(longest_run, 2 * kMiB);
}

}  // namespace
}  // namespace millrace
