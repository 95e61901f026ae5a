#include "core/runtime/ingest/deduplicator.h"

#include <algorithm>
#include <utility>

#include "core/vector/row_key.h"

namespace millrace {

StringDictionary EncodeDedupKeys(const Batch& batch, std::span<const size_t> columns) {
  std::vector<Vector> parts;
  Mask keyed;
  for (const size_t column : columns)
    keyed |= parts.emplace_back(batch.column(column)).Present(batch.size);
  StringDictionary keys;
  RowKeyEncoder encoder;
  for (size_t row = 0; row < batch.size; ++row) {
    keys.Append(keyed.Has(row) ? encoder.Encode(parts, row) : "");
  }
  return keys;
}

Mask Deduplicator::FindDuplicates(const StringDictionary& keys, uint32_t worker) {
  return Mask::Where(keys.size() - 1, [&](size_t row) {
    const std::string_view key = keys[row + 1];
    if (key.empty()) return false;
    if (known_.contains(key)) return true;
    recent_.push_back({std::string(key), worker});
    known_.insert(recent_.back().key);
    key_bytes_ += key.size();
    learnt_ += tentative_;
    if (recent_.size() > last_) {
      key_bytes_ -= recent_.front().key.size();
      known_.erase(recent_.front().key);
      if (tentative_) forgotten_.push_back(std::move(recent_.front()));
      recent_.pop_front();
    }
    return false;
  });
}

void Deduplicator::Forget(uint32_t worker) {
  std::erase_if(recent_, [&](const Entry& entry) { return entry.worker == worker; });
  Reindex();
}

void Deduplicator::Keep() {
  tentative_ = false;
  learnt_ = 0;
  forgotten_ = {};
}

void Deduplicator::Undo() {
  if (learnt_ > 0) {
    recent_.insert(recent_.begin(), forgotten_.begin(), forgotten_.end());
    recent_.resize(recent_.size() - learnt_);
    Reindex();
  }
  Keep();
}

void Deduplicator::Reindex() {
  known_.clear();
  key_bytes_ = 0;
  for (const Entry& entry : recent_) {
    known_.insert(entry.key);
    key_bytes_ += entry.key.size();
  }
}

}  // namespace millrace
