#include "core/execution/operators/group_finder.h"

#include <gtest/gtest.h>

#include <numeric>
#include <set>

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
  std::set<const char*> places;
  finder.Find(groups, rows, [&](std::string_view key) {
    places.insert(key.data());
    ++offered;
    return false;
  });
  EXPECT_EQ(offered, kBatchRows);
  EXPECT_LE(places.size(), 16);  // So their room is reused.
}

}  // namespace
}  // namespace millrace
