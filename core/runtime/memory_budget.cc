#include "core/runtime/memory_budget.h"

#include <algorithm>

namespace millrace {

size_t StepBytes(size_t columns) {
  constexpr size_t kOrdinaryColumns = 32;
  return kDecodeBytes * kOrdinaryColumns / std::max(columns, kOrdinaryColumns);
}

absl::Status MemoryBudget::Admit(uint64_t own_bytes) const {
  if (own_bytes + others_bytes_ < limit_) return absl::OkStatus();
  return LimitExceeded("the engine has reached its memoryBytes of ", limit_,
                       ", and takes no more input; set keepRows, keepMs or keepBytes, or raise it");
}

bool MemoryBudget::MustConfer(uint64_t own_bytes) {
  const uint64_t step = limit_ / 8 / workers_;
  least_bytes_ = std::min(least_bytes_, own_bytes);
  if (workers_ == 1 || own_bytes - least_bytes_ <= step) return false;
  least_bytes_ = own_bytes;
  return true;
}

size_t MemoryBudget::MaxBatchBytes(size_t columns) const {
  constexpr size_t kShortestRecordBytes = 2;
  const uint64_t rows = limit_ / 4 / (std::max<size_t>(columns, 1) * sizeof(double));
  return std::clamp<uint64_t>(rows * kShortestRecordBytes, StepBytes(columns), kMaxDealBytes);
}

}  // namespace millrace
