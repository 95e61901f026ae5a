#include "core/runtime/live/reorder_buffer.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace millrace::runtime {

ReorderBuffer::ReorderBuffer(NamedColumns columns, std::vector<uint32_t> sources)
    : columns_(std::move(columns)), sources_(std::move(sources)), pool_(TypesOf(columns_)) {}

uint32_t ReorderBuffer::Insert(double time, uint64_t ordinal) {
  const Entry entry{IsMissing(time) ? -kInfinity : time, ordinal, slots_.Take()};
  if (in_order_.empty() || in_order_.back() < entry) {
    in_order_.push_back(entry);
  } else {
    stragglers_.push_back(entry);
    std::ranges::push_heap(stragglers_, std::greater());
  }
  return entry.slot;
}

void ReorderBuffer::Add(const Batch& batch, const Mask& rows, std::span<const double> times) {
  RowPool::Moves moves;
  rows.ForEach([&](size_t row) { moves.Add(row, Insert(times[row], batch.OrdinalAt(row))); });
  pool_.Write(batch, sources_, moves);
}

double ReorderBuffer::StepEnd() const {
  constexpr size_t kStepRows = 8 * kBatchRows;
  return in_order_.size() > kStepRows ? std::nextafter(in_order_[kStepRows].time, kInfinity)
                                      : kInfinity;
}

std::span<const Batch> ReorderBuffer::Release(double before) {
  std::vector<uint32_t> slots;
  ordinals_.clear();
  batches_.clear();
  released_.clear();
  while (size() > 0) {
    const bool is_straggler =
        in_order_.empty() || (!stragglers_.empty() && stragglers_.front() < in_order_.front());
    const Entry next = is_straggler ? stragglers_.front() : in_order_.front();
    if (next.time >= before && next.time > -kInfinity) break;
    if (is_straggler) {
      std::ranges::pop_heap(stragglers_, std::greater());
      stragglers_.pop_back();
    } else {
      in_order_.pop_front();
    }
    slots_.Give(slots.emplace_back(next.slot));
    ordinals_.push_back(next.ordinal);
    last_released_ = std::max(last_released_, next.time);
  }
  if (slots.empty()) return {};

  const RecordBatch rows = pool_.Gather(slots);
  released_.resize(sources_.back() + 1);
  for (size_t i = 0; i < sources_.size(); ++i) released_[sources_[i]] = rows.columns[i];
  for (size_t first = 0; first < slots.size(); first += kBatchRows)
    batches_.push_back(
        {&released_, first, std::min(kBatchRows, slots.size() - first), 0, &ordinals_[first]});
  if (slots_.is_sparse()) {
    WireWriter out;
    Save(out);
    const std::string saved = std::move(out).Take();
    pool_ = RowPool(TypesOf(columns_));
    slots_ = {};
    in_order_.clear();
    std::vector<Entry>().swap(stragglers_);
    WireReader in(saved);
    Load(in);
  }
  return batches_;
}

uint64_t ReorderBuffer::MemoryBytes() const {
  return pool_.MemoryBytes() + slots_.MemoryBytes() +
         ((in_order_.size() + stragglers_.capacity()) * sizeof(Entry));
}

// The last time released, a u32 count of rows, the time and ordinal of each, and their values.
void ReorderBuffer::Save(WireWriter& out) const {
  std::vector<Entry> all(in_order_.begin(), in_order_.end());
  all.insert(all.end(), stragglers_.begin(), stragglers_.end());
  std::ranges::sort(all);
  std::vector<uint32_t> slots;
  slots.reserve(all.size());
  out.Put(last_released_);
  out.PutSize(all.size());
  for (const auto& [time, ordinal, slot] : all) {
    out.Put(time);
    out.Put(ordinal);
    slots.push_back(slot);
  }
  SaveNamedRows(columns_, pool_.Copy(slots), out);
}

void ReorderBuffer::Load(WireReader& in) {
  last_released_ = in.Get<double>();
  RowPool::Moves moves;
  for (size_t left = in.GetSize(); left > 0 && in.ok(); --left) {
    const auto time = in.Get<double>();
    moves.Add(moves.rows.size(), Insert(time, in.Get<uint64_t>()));
  }
  const RecordBatch rows = LoadNamedRows(in, columns_, moves.rows.size());
  for (size_t i = 0; i < columns_.size() && in.ok(); ++i)
    pool_.Write(i, rows.columns[i]->From(0), moves);
}

}  // namespace millrace::runtime
