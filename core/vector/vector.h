#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "core/base/simd/number_kernels.h"
#include "core/vector/schema.h"
#include "core/vector/string_dictionary.h"

namespace millrace {

// A view of one column or expression over a batch: numbers, or else codes and
// their labels.
struct Vector {
  bool is_string() const { return labels != nullptr; }

  // Nothing where the string is missing.
  std::optional<std::string_view> StringAt(size_t row) const {
    return codes[row] == kMissingCode ? std::nullopt : std::optional((*labels)[codes[row]]);
  }

  // The rows, among the first `rows`, that are not missing.
  Mask Present(size_t rows) const {
    if (!is_string()) return millrace::Present({numbers, rows});
    return Mask::Where(rows, [&](size_t row) { return codes[row] != kMissingCode; });
  }

  const double* numbers = nullptr;
  const uint32_t* codes = nullptr;
  std::shared_ptr<const StringDictionary> labels;
};

// The storage behind Vector. A string column has `labels`, which others may share.
struct Column {
  explicit Column(Type type)
      : labels(IsString(type) ? std::make_shared<StringDictionary>() : nullptr) {}

  bool is_string() const { return labels != nullptr; }
  size_t size() const { return is_string() ? codes.size() : numbers.size(); }

  bool Has(size_t row) const {
    return is_string() ? codes[row] != kMissingCode : !IsMissing(numbers[row]);
  }

  // Of a string column. Empty where it is missing.
  std::string_view Text(size_t row) const { return (*labels)[codes[row]]; }

  // New rows are missing.
  void Resize(size_t rows) {
    if (is_string()) {
      codes.resize(rows, kMissingCode);
    } else {
      numbers.resize(rows, kMissing);
    }
  }

  void PushString(std::optional<std::string_view> text) {
    codes.push_back(text ? labels->Append(*text) : kMissingCode);
  }

  Vector From(size_t row) const {
    if (is_string()) return {.codes = codes.data() + row, .labels = labels};
    return {.numbers = numbers.data() + row};
  }

  // Without the labels.
  size_t MemoryBytes() const {
    return sizeof(*this) + (numbers.capacity() * sizeof(double)) +
           (codes.capacity() * sizeof(uint32_t));
  }

  std::vector<double> numbers;
  std::vector<uint32_t> codes;
  std::shared_ptr<StringDictionary> labels;

  // The zone map: no number lies outside it. Only tables narrow it.
  Bounds zone = {-kInfinity, kInfinity};
};

using Columns = std::vector<std::shared_ptr<Column>>;

// At most kBatchRows consecutive rows of some columns.
struct Batch {
  Vector column(size_t index) const { return (*columns)[index]->From(offset); }

  std::span<const double> numbers(size_t index) const {
    return std::span((*columns)[index]->numbers).subspan(offset, size);
  }

  const Columns* columns = nullptr;
  size_t offset = 0;
  size_t size = 0;

  // The number of rows that this worker stored before the first.
  uint64_t position = 0;

  // The first row's place in the order of all workers' rows.
  uint64_t ordinal = 0;
};

}  // namespace millrace
