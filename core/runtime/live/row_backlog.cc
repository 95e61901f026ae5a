#include "core/runtime/live/row_backlog.h"

#include <utility>

namespace millrace::runtime {

RowBacklog::RowBacklog(const Schema& schema, std::vector<uint32_t> chosen)
    : chosen_(std::move(chosen)), columns_(schema.size()) {
  for (const uint32_t column : chosen_) {
    writers_.emplace_back(schema.types()[column]);
    columns_[column] = std::make_shared<Column>(schema.types()[column]);
  }
}

void RowBacklog::Append(const Batch& batch, double time) {
  for (size_t i = 0; i < chosen_.size(); ++i) {
    writers_[i].Append(batch.column(chosen_[i]), batch.size, Mask::All(batch.size),
                       *columns_[chosen_[i]]);
  }
  arrivals_.push_back({{&columns_, rows_, batch.size, batch.ordinal}, time});
  rows_ += batch.size;
}

// Labels that repeat are kept, and with them what each view has cached by their codes.
void RowBacklog::Clear() {
  for (const uint32_t index : chosen_) {
    const auto old =
        std::exchange(columns_[index], std::make_shared<Column>(columns_[index]->physical));
    if (old->is_string() && old->labels->size() < rows_ / 2) columns_[index]->labels = old->labels;
  }
  arrivals_ = std::vector<Arrival>();
  rows_ = 0;
}

uint64_t RowBacklog::MemoryBytes() const {
  uint64_t bytes = arrivals_.capacity() * sizeof(Arrival);
  for (const uint32_t index : chosen_) {
    const Column& column = *columns_[index];
    bytes += column.MemoryBytes() + (column.is_string() ? column.labels->MemoryBytes() : 0);
  }
  return bytes;
}

}  // namespace millrace::runtime
