#include "core/runtime/memory_budget.h"

#include <algorithm>

#include "core/base/failure.h"
#include "core/base/text/text.h"

namespace millrace {
namespace {

uint64_t BytesOfStreams(const Holdings& holdings) {
  uint64_t total = 0;
  for (const auto& [holder, bytes] : holdings) total += holder == Holding::kSnapshots ? 0 : bytes;
  return total;
}

}  // namespace

size_t StepBytes(size_t columns) {
  constexpr size_t kOrdinaryColumns = 32;
  return kDecodeBytes * kOrdinaryColumns / std::max(columns, kOrdinaryColumns);
}

size_t MaxMorselBytes(size_t columns, uint64_t memory_bytes) {
  constexpr size_t kShortestRecordBytes = 2;
  const uint64_t rows = memory_bytes / 4 / (std::max<size_t>(columns, 1) * sizeof(double));
  return std::clamp<uint64_t>(rows * kShortestRecordBytes, StepBytes(columns), kMaxDealBytes);
}

uint64_t& BytesOf(uint64_t holder, Holdings& holdings) {
  const auto found = std::ranges::find(holdings, holder, &Holding::holder);
  return found != holdings.end() ? found->bytes : holdings.emplace_back(Holding{holder}).bytes;
}

void MemoryBudget::Hear(uint32_t worker, Holding holding) {
  BytesOf(holding.holder, told_[worker]) = BytesOf(holding.holder, held_[worker]) = holding.bytes;
}

void MemoryBudget::Forget(uint64_t stream) {
  for (std::vector<Holdings>* workers : {&told_, &held_}) {
    for (Holdings& holdings : *workers)
      std::erase_if(holdings, [&](const Holding& each) { return each.holder == stream; });
  }
}

void MemoryBudget::Expect(uint32_t worker, const Holdings& holdings) {
  held_[worker] = told_[worker];
  for (const auto& [holder, bytes] : holdings) {
    uint64_t& held = BytesOf(holder, held_[worker]);
    held = std::max(held, bytes);
  }
}

bool MemoryBudget::IsFull(uint64_t stream, uint64_t more_bytes) const {
  const uint64_t own = TotalOf(stream) + more_bytes;
  const size_t streams = std::max<size_t>(CountStreams(), 1);
  const uint64_t left_free = streams > 1 ? own / 8 : 0;
  return own >= limit_ / 4 / streams && Total() + more_bytes + left_free >= limit_;
}

absl::Status MemoryBudget::Refusal(std::string_view name) const {
  return WithDetails(
      LimitExceeded("the stream ", name.empty() ? "" : Quoted(name) + " ",
                    "has filled its part of the memoryBytes of ", limit_,
                    ", and takes no input until there is room; set or lower keepRows, keepMs or "
                    "keepBytes, give its windows fewer groups, or raise memoryBytes"),
      Json::Object({{"memoryFull", true}}));
}

bool IsMemoryFull(const absl::Status& status) {
  return !status.ok() && FailureToJson(status)["memoryFull"].is_true();
}

uint64_t MemoryBudget::FreeBytes() const { return limit_ - std::min(limit_, Total()); }

uint64_t MemoryBudget::SnapshotAllowance() const {
  const uint64_t left = limit_ - std::min(limit_, Total() - SnapshotBytes());
  return std::max(LeastSnapshotAllowance(), left / 2);
}

uint64_t MemoryBudget::PartOf(uint64_t bytes, uint32_t worker) const {
  const uint64_t own = BytesOfStreams(held_[worker]);
  const uint64_t all = Total() - SnapshotBytes();
  if (own == all) return own > 0 ? bytes : bytes / held_.size();
  const double share = static_cast<double>(own) / static_cast<double>(all);
  return std::max(bytes / held_.size(), static_cast<uint64_t>(share * static_cast<double>(bytes)));
}

uint64_t MemoryBudget::Total() const {
  uint64_t total = 0;
  for (const Holdings& holdings : held_) {
    for (const Holding& holding : holdings) total += holding.bytes;
  }
  return total;
}

uint64_t MemoryBudget::TotalOf(uint64_t holder) const {
  uint64_t total = 0;
  for (const Holdings& holdings : held_) {
    for (const Holding& holding : holdings) total += holding.holder == holder ? holding.bytes : 0;
  }
  return total;
}

size_t MemoryBudget::CountStreams() const {
  size_t most = 0;
  for (const Holdings& holdings : held_) {
    const size_t snapshots = std::ranges::count(holdings, Holding::kSnapshots, &Holding::holder);
    most = std::max(most, holdings.size() - snapshots);
  }
  return most;
}

}  // namespace millrace
