#include "core/runtime/deduplicator.h"

#include "core/vector/row_key.h"

namespace millrace {

void Deduplicator::Apply(const Batch& batch, Mask& rows) {
  std::vector<Vector> parts;
  Mask keyed;
  for (const size_t column : columns_)
    keyed |= parts.emplace_back(batch.column(column)).Present(batch.size);

  std::string key;
  (keyed & rows).ForEach([&](size_t row) {
    EncodeRowKey(parts, row, key);
    if (known_.contains(key)) return rows.Remove(row);
    known_.insert(recent_.emplace_back(key));
    key_bytes_ += key.size();
    learnt_ += tentative_;
    if (recent_.size() <= last_) return;
    key_bytes_ -= recent_.front().size();
    known_.erase(recent_.front());
    if (tentative_) forgotten_.push_back(std::move(recent_.front()));
    recent_.pop_front();
  });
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
    known_ = {recent_.begin(), recent_.end()};
    key_bytes_ = 0;
    for (const std::string& key : recent_) key_bytes_ += key.size();
  }
  Keep();
}

}  // namespace millrace
