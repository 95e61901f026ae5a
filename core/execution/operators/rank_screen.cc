#include "core/execution/operators/rank_screen.h"

#include <algorithm>
#include <utility>

#include "core/execution/operators/sort.h"

namespace millrace {
namespace {

// It is judged only after this many rows, and may always hold this many words.
constexpr uint64_t kTrialRows = 64 * kKiB;

}  // namespace

RankScreen::RankScreen(std::vector<uint32_t> partition, SortKey order, uint64_t most_ranks)
    : partition_(std::move(partition)),
      order_(order),
      most_ranks_(most_ranks),
      has_given_up_(most_ranks > kTrialRows) {}

void RankScreen::GiveUp() {
  has_given_up_ = true;
  finder_ = {};
  partitions_.keys() = {};
  best_ = std::vector<uint64_t>();
}

Mask RankScreen::Pass(const Batch& batch, Mask rows) {
  if (has_given_up_) return rows;
  std::vector<Vector> keys;
  keys.reserve(partition_.size());
  for (const uint32_t column : partition_) keys.push_back(batch.column(column));
  finder_.SetKeys(std::move(keys), batch.size);
  const uint32_t* const partition_of = finder_.Find(partitions_, rows, KeySet::AdmitAll);
  const uint64_t words = partitions_.size() * most_ranks_;
  if (words > kTrialRows + (4 * rows_passed_) ||
      (rows_seen_ > kTrialRows && 2 * rows_passed_ > rows_seen_)) {
    GiveUp();
    return rows;
  }
  best_.resize(words, UINT64_MAX);

  rows_seen_ += rows.Count();
  const Vector values = batch.column(order_.column);
  rows.ForEach([&](size_t row) {
    const std::span<uint64_t> heap(&best_[partition_of[row] * most_ranks_], most_ranks_);
    const uint64_t prefix = SortPrefix(values, row, order_);
    if (prefix > heap.front()) return rows.Remove(row);
    std::ranges::pop_heap(heap);
    heap.back() = prefix;
    std::ranges::push_heap(heap);
  });
  rows_passed_ += rows.Count();
  return rows;
}

}  // namespace millrace
