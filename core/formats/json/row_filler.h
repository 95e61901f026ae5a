// Makes missing the cells that a record does not set, at a cost that follows the record and not the
// number of columns.

#pragma once

#include <cstdint>
#include <vector>

#include "core/formats/common/row_builder.h"

namespace millrace {

// A RowBuilder uses its rows again and again. With many columns, this remembers which cells of each
// row hold a value, so nothing else may write to them unless it calls Spoil().
class RowFiller {
 public:
  // So few cells are as quickly set as remembered.
  static constexpr size_t kFewColumns = 64;

  // `rows` must outlive this.
  explicit RowFiller(RowBuilder& rows);

  // Starts on the record of a row, with no column claimed.
  void Begin(size_t row) {
    row_ = row;
    ++record_;
    count_ = 0;
  }

  // Says that the record sets this column. Returns false if it has said so before.
  bool Claim(uint32_t column) {
    if (has(column)) return false;
    claimants_[column] = record_;
    claimed_[count_++] = column;
    return true;
  }

  bool has(uint32_t column) const { return claimants_[column] == record_; }
  bool has_any() const { return count_ > 0; }

  size_t row() const { return row_; }

  // A number that no earlier record had.
  uint64_t record() const { return record_; }

  // Sets every other cell of the row.
  void Finish() {
    if (count_ < claimed_.size() || !held_.empty()) FillRest();
  }

  // Gives up on the record, having set only cells that it claimed.
  void Abandon();

  // Says that any cell may have been set in `count` rows, which wrap around from `first`.
  void Spoil(size_t first, size_t count) {
    for (size_t i = 0; i < count && i < held_.size(); ++i)
      held_[(first + i) % kBatchRows].known = false;
  }

 private:
  struct Held {
    bool known = false;
    std::vector<uint32_t> columns;
  };

  void FillRest();

  RowBuilder& rows_;
  std::vector<uint64_t> claimants_;  // The last record to claim each column.
  std::vector<uint32_t> claimed_;    // The first `count_` are this record's.
  size_t count_ = 0;
  size_t row_ = 0;
  uint64_t record_ = 0;
  std::vector<Held> held_;  // For each row, unless the columns are few.
};

}  // namespace millrace
