#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>

#include "core/base/simd/number_kernels.h"
#include "core/vector/string_dictionary.h"
#include "core/vector/type.h"

namespace millrace {

// One value of any type, in the member that suits its physical type. With none set, it is null.
struct Scalar {
  bool missing() const { return IsMissing(number) && !text && !integer; }

  double number = kMissing;
  std::optional<std::string_view> text;
  std::optional<Int128> integer;
};

// A view of one column or expression over a batch. Only the arrays of its physical type are set.
//
// Validity costs nothing until there is a null: a float64 is NaN, a string has kMissingCode, and
// only integers, which have no value to spare, need flags beside them.
struct Vector {
  bool is_string() const { return physical == PhysicalType::kString; }
  bool is_float() const { return physical == PhysicalType::kFloat64; }
  bool is_integer() const { return !is_string() && !is_float(); }

  bool Has(size_t row) const {
    if (is_float()) return !IsMissing(numbers[row]);
    if (is_string()) return codes[row] != kMissingCode;
    return nulls == nullptr || nulls[row] == 0;
  }

  // Nothing where the string is missing.
  std::optional<std::string_view> StringAt(size_t row) const {
    return codes[row] == kMissingCode ? std::nullopt : std::optional((*labels)[codes[row]]);
  }

  // Of either width. It is 0 where the integer is missing.
  Int128 IntegerAt(size_t row) const {
    return physical == PhysicalType::kInt64 ? integers[row] : huge_integers[row];
  }

  Scalar At(size_t row) const;

  // The rows, among the first `rows`, that are not missing.
  Mask Present(size_t rows) const;

  // Bounds on those of them, once rounded to float64. It is not for strings.
  Bounds FindZone(size_t rows) const;

  PhysicalType physical = PhysicalType::kFloat64;
  const double* numbers = nullptr;
  const int64_t* integers = nullptr;
  const Int128* huge_integers = nullptr;
  const uint8_t* nulls = nullptr;  // 1 for each missing integer. Null if there are none.
  const uint32_t* codes = nullptr;
  std::shared_ptr<const StringDictionary> labels;
};

}  // namespace millrace
