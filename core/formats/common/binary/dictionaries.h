#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/formats/common/binary/array_view.h"
#include "core/formats/common/row_builder.h"

namespace millrace {

// One column's dictionary in a binary input. Codes are as ArrayView::ReadCodes() gives them.
class Dictionary {
 public:
  void Append(const ArrayLayout& layout, std::string_view bytes, Type type);

  // Without the place of a missing value.
  size_t size() const { return std::max(numbers_.size(), entries_.size()) - 1; }

  // For a column that is not of strings.
  double number(uint32_t code) const { return numbers_[code]; }

  // For an integer column.
  ExactInteger integer(uint32_t code) const { return integers_[code]; }

  // Whether the numbers came from integers, as they are.
  bool has_integers() const { return has_integers_; }

  // Turns codes into those of the labels of `cell`, adding to them as need be.
  void Recode(std::span<uint32_t> codes, const Cell& cell);

 private:
  struct Entry {
    uint32_t label = kMissingCode;  // In `labels_`.
    uint32_t recoded = kMissingCode;
    uint32_t stamp = 0;  // One more than the epoch of the labels that `recoded` is in.
  };

  std::vector<double> numbers_ = {kMissing};
  std::vector<ExactInteger> integers_ = {{}};
  bool has_integers_ = false;
  std::vector<Entry> entries_ = {{}};
  StringDictionary labels_;
  uint32_t stamp_ = 0;
  uint32_t unchanged_codes_ = 1;  // Under `stamp_`, those below this are recoded as themselves.
};

// Those of one input, as one decoder has them.
class Dictionaries {
 public:
  Dictionary& operator[](size_t column) {
    if (column >= by_column_.size()) by_column_.resize(column + 1);
    return by_column_[column];
  }

 private:
  std::vector<Dictionary> by_column_;
};

}  // namespace millrace
