#include "core/formats/json/row_filler.h"

namespace millrace {

RowFiller::RowFiller(RowBuilder& rows)
    : rows_(rows),
      claimants_(rows.columns()),
      claimed_(rows.columns()),
      held_(rows.columns() > kFewColumns ? kBatchRows : 0) {}

void RowFiller::FillRest() {
  const auto fill = [&](uint32_t column) {
    if (!has(column)) rows_.cell(column).SetMissing(row_);
  };
  Held* held = held_.empty() ? nullptr : &held_[row_];
  if (held != nullptr && held->known) {
    for (const uint32_t column : held->columns) fill(column);
  } else {
    for (uint32_t column = 0; column < claimed_.size(); ++column) fill(column);
  }
  if (held == nullptr) return;
  held->known = true;
  held->columns.assign(claimed_.data(), claimed_.data() + count_);
}

void RowFiller::Abandon() {
  for (size_t i = 0; i < count_; ++i) rows_.cell(claimed_[i]).SetMissing(row_);
}

}  // namespace millrace
