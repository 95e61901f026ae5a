#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "core/base/status.h"
#include "core/base/word.h"
#include "core/formats/common/binary/array_layout.h"
#include "core/formats/common/date_number.h"
#include "core/formats/common/exact_integer.h"

namespace millrace {

// Reads one array of a binary frame in place.
class ArrayView {
 public:
  // The regions of `layout` must lie in `bytes`, which is padded. Both must outlive this.
  ArrayView(const ArrayLayout& layout, std::string_view bytes) : layout_(layout), bytes_(bytes) {}

  // Checks every length, offset and code, and that text is UTF-8. Gives the bytes of
  // text. Nothing else here may be called for an array that has not passed.
  absl::StatusOr<uint64_t> Check() const;

  const Storage& storage() const { return layout_.storage; }
  const char* Value(size_t row) const { return At(layout_.values) + (row * layout_.storage.width); }

  bool IsPresent(size_t row) const {
    for (const Region& bitmap : layout_.validity) {
      if (!Bit(bitmap, row)) return false;
    }
    return layout_.storage.kind != Storage::Kind::kNull;
  }

  // The values from row `first` on, correctly rounded.
  void ReadNumbers(size_t first, std::span<double> out) const;

  double NumberAt(size_t row) const;

  // Likewise as dates in `unit`, which are never rounded up to the next millisecond.
  void ReadDates(size_t first, std::span<double> out, DateUnit unit) const;

  // As ReadNumbers() for storage that fits_int64(), with a flag of 1 and a value of 0 for each
  // missing.
  void ReadInt64s(size_t first, std::span<int64_t> out, std::span<uint8_t> nulls) const;

  // For any storage of numbers.
  ExactInteger IntegerAt(size_t row) const;

  // From row `first` on, each place in the dictionary plus one, or zero for missing.
  void ReadCodes(size_t first, std::span<uint32_t> out) const;

  // Every digit of an integer.
  std::string Digits(size_t row) const;

  // A number of any storage, in as few digits as tell it from its neighbours.
  std::string Spell(size_t row) const;

  // Calls `visit(row, text)` for the present ones of `count` rows, which are text or integers.
  // Counted text can only be read from its first row.
  template <typename Visit>
  void ForEachText(size_t first, size_t count, Visit visit) const {
    const char* next = At(layout_.values);
    for (size_t row = first; row < first + count; ++row) {
      if (layout_.storage.kind == Storage::Kind::kCounted) {
        const std::string_view text(next + sizeof(uint32_t), LoadAs<uint32_t>(next));
        next = text.data() + text.size();
        visit(row, text);
      } else if (IsPresent(row)) {
        layout_.storage.is_text() ? visit(row, Text(row)) : visit(row, Digits(row));
      }
    }
  }

 private:
  struct TextView {
    static constexpr uint32_t kLongestInline = 12;

    uint32_t length;
    uint32_t prefix;  // Where short text starts.
    uint32_t buffer;
    uint32_t offset;
  };

  const char* At(const Region& region) const { return bytes_.data() + region.offset; }
  bool Bit(const Region& bitmap, size_t row) const {
    return (At(bitmap)[row / 8] >> (row % 8)) & 1;
  }

  uint64_t Offset(size_t row) const {
    return layout_.storage.width == 4 ? LoadAs<uint32_t>(Value(row)) : LoadWord(Value(row));
  }

  std::string_view Text(size_t row) const {
    if (layout_.storage.kind == Storage::Kind::kOffsets) {
      const uint64_t start = Offset(row);
      return {At(layout_.text.front()) + start, static_cast<size_t>(Offset(row + 1) - start)};
    }
    const auto view = LoadAs<TextView>(Value(row));
    return {view.length <= TextView::kLongestInline ? Value(row) + offsetof(TextView, prefix)
                                                    : At(layout_.text[view.buffer]) + view.offset,
            view.length};
  }

  // Calls `visit(T{})` with the type of integers of up to eight bytes.
  template <typename Visit>
  void WithIntegerType(Visit visit) const {
    const bool is_signed = layout_.storage.kind == Storage::Kind::kSigned;
    switch (layout_.storage.width) {
      case 1: return is_signed ? visit(int8_t{}) : visit(uint8_t{});
      case 2: return is_signed ? visit(int16_t{}) : visit(uint16_t{});
      case 4: return is_signed ? visit(int32_t{}) : visit(uint32_t{});
      default: return is_signed ? visit(int64_t{}) : visit(uint64_t{});
    }
  }

  // array_view.cc
  void ReadFloats(size_t first, std::span<double> out) const;
  void ReadIntegers(size_t first, std::span<double> out) const;
  double ReadLargeInteger(size_t row) const;
  DecimalNumber LeadingDigits(size_t row) const;

  // If the integer is stored in eight bytes or more, and fits an int64.
  std::optional<int64_t> Narrowed(size_t row) const;

  template <typename T>
  void BlankMissing(size_t first, std::span<T> out, T blank) const;

  // array_check.cc
  absl::Status CheckCodes() const;
  absl::StatusOr<uint64_t> CheckOffsets() const;
  absl::StatusOr<uint64_t> CheckViews() const;
  absl::Status CheckUtf8() const;

  const ArrayLayout& layout_;
  std::string_view bytes_;
  bool holds_dates_ = false;
};

}  // namespace millrace
