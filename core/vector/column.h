#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "core/vector/schema.h"
#include "core/vector/vector.h"

namespace millrace {

// The storage behind a Vector. A string column has `labels`, which others may share.
struct Column {
  explicit Column(Type type) : Column(PhysicalTypeOf(type)) {}
  explicit Column(PhysicalType physical);

  bool is_string() const { return physical == PhysicalType::kString; }
  bool is_float() const { return physical == PhysicalType::kFloat64; }
  bool is_integer() const { return !is_string() && !is_float(); }

  size_t size() const {
    return numbers.size() + integers.size() + huge_integers.size() + codes.size();
  }

  bool Has(size_t row) const {
    if (is_float()) return !IsMissing(numbers[row]);
    if (is_string()) return codes[row] != kMissingCode;
    return nulls.empty() || nulls[row] == 0;
  }

  // Of a string column. Empty where it is missing.
  std::string_view Text(size_t row) const { return (*labels)[codes[row]]; }

  // Of an integer column of either width. It is 0 where that is missing.
  Int128 IntegerAt(size_t row) const {
    return physical == PhysicalType::kInt64 ? integers[row] : huge_integers[row];
  }

  Vector From(size_t row) const;

  // New rows are missing.
  void Resize(size_t rows);
  void Reserve(size_t rows);

  void SetMissing(size_t row);

  // `value` must be null, or suit the physical type and fit it.
  void Push(const Scalar& value);
  void PushInteger(std::optional<Int128> value);
  void PushString(std::optional<std::string_view> text) {
    codes.push_back(text ? labels->Append(*text) : kMissingCode);
  }

  // Becomes those rows of `values`, and shares its labels.
  void Gather(const Vector& values, std::span<const uint32_t> rows);

  // Without the labels.
  size_t MemoryBytes() const;

  PhysicalType physical;
  std::vector<double> numbers;
  std::vector<int64_t> integers;
  std::vector<Int128> huge_integers;
  std::vector<uint8_t> nulls;  // Either empty, or a flag for every integer. A missing one is 0.
  std::vector<uint32_t> codes;
  std::shared_ptr<StringDictionary> labels;

  // The zone map: no value, once rounded to float64, lies outside it. Only tables narrow it.
  Bounds zone = {-kInfinity, kInfinity};
};

using Columns = std::vector<std::shared_ptr<Column>>;

// 0, 1, 2 and so on.
std::vector<uint32_t> FirstColumns(size_t count);

// At most kBatchRows consecutive rows of some columns.
struct Batch {
  Vector column(size_t index) const { return (*columns)[index]->From(offset); }
  std::span<const double> numbers(size_t index) const {
    return std::span((*columns)[index]->numbers).subspan(offset, size);
  }

  uint64_t OrdinalAt(size_t row) const {
    return ordinals != nullptr ? ordinals[row] : ordinal + row;
  }

  const Columns* columns = nullptr;
  size_t offset = 0;
  size_t size = 0;
  // A row's ordinal is its place in the order of its stream, and breaks every tie. They rise, and
  // follow on from `ordinal` unless `ordinals` lists them.
  uint64_t ordinal = 0;
  const uint64_t* ordinals = nullptr;
};

}  // namespace millrace
