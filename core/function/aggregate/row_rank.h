#pragma once

#include <compare>
#include <cstdint>
#include <limits>
#include <string>

#include "core/function/aggregate/accumulator.h"

namespace millrace {

// Where a row comes by a state's second argument, of any type, with nulls last. Rows rank alike if
// there is none.
struct RowRank {
  static constexpr Int128 kNull = std::numeric_limits<Int128>::max();

  static Int128 NumberAt(const Vector& order, size_t row) {
    if (order.is_float() && order.numbers == nullptr) return 0;
    if (!order.Has(row)) return kNull;
    if (order.is_string()) return 0;
    return order.is_float() ? OrderedBits(order.numbers[row]) : order.IntegerAt(row);
  }

  static std::string_view TextAt(const Vector& order, size_t row) {
    return order.is_string() ? (*order.labels)[order.codes[row]] : std::string_view();
  }

  static RowRank At(const AggregateInput& in, size_t row) {
    return {NumberAt(in.order, row), std::string(TextAt(in.order, row)), in.batch.OrdinalAt(row)};
  }

  // Without the ordinals.
  std::strong_ordering Compare(Int128 other_number, std::string_view other_text) const {
    if (number != other_number) return number <=> other_number;
    return std::string_view(text) <=> other_text;
  }

  friend auto operator<=>(const RowRank&, const RowRank&) = default;

  void Save(WireWriter& out) const {
    out.Put(number);
    out.PutText(text);
    out.Put(ordinal);
  }
  static RowRank Load(WireReader& in) {
    return {in.Get<Int128>(), std::string(in.GetText()), in.Get<uint64_t>()};
  }

  Int128 number = 0;
  std::string text;
  uint64_t ordinal = 0;
};

}  // namespace millrace
