#include "core/runtime/memory_budget.h"

#include <algorithm>
#include <numeric>

namespace millrace {

size_t StepBytes(size_t columns) {
  constexpr size_t kOrdinaryColumns = 32;
  return kDecodeBytes * kOrdinaryColumns / std::max(columns, kOrdinaryColumns);
}

size_t MaxMorselBytes(size_t columns, uint64_t memory_bytes) {
  constexpr size_t kShortestRecordBytes = 2;
  const uint64_t rows = memory_bytes / 4 / (std::max<size_t>(columns, 1) * sizeof(double));
  return std::clamp<uint64_t>(rows * kShortestRecordBytes, StepBytes(columns), kMaxDealBytes);
}

absl::Status MemoryBudget::Admit() const {
  if (std::accumulate(held_.begin(), held_.end(), uint64_t{0}) < limit_) return absl::OkStatus();
  return LimitExceeded("the engine has reached its memoryBytes of ", limit_,
                       ", and takes no more input; set keepRows, keepMs or keepBytes, or raise it");
}

}  // namespace millrace
