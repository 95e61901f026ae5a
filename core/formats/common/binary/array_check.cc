// The checks that stand between a frame's lengths, offsets and codes and any use of them.

#include <algorithm>
#include <limits>
#include <type_traits>

#include "core/base/limits.h"
#include "core/base/simd/byte_kernels.h"
#include "core/base/text/utf8.h"
#include "core/formats/common/binary/array_view.h"

namespace millrace {

absl::StatusOr<uint64_t> ArrayView::Check() const {
  using enum Storage::Kind;
  const Storage& storage = layout_.storage;
  const uint64_t rows = layout_.rows;
  if (rows == 0 || storage.kind == kNull) return 0;

  const uint64_t bitmap_bytes = (rows + 7) / 8;
  for (const Region& bitmap : layout_.validity) {
    if (bitmap.size < bitmap_bytes) return BadInput("its bitmap of nulls is too short");
  }
  const uint64_t value_bytes =
      storage.kind == kBits ? bitmap_bytes : (rows + (storage.kind == kOffsets)) * storage.width;
  if (layout_.values.size < value_bytes) return BadInput("it has fewer values than rows");

  if (storage.coded) MR_RETURN_IF_ERROR(CheckCodes());
  if (storage.kind == kOffsets) return CheckOffsets();
  if (storage.kind == kViews) return CheckViews();
  if (storage.kind == kCounted) MR_RETURN_IF_ERROR(CheckUtf8());
  return 0;
}

absl::Status ArrayView::CheckCodes() const {
  absl::Status status;
  WithIntegerType([&]<typename T>(T) {
    // As unsigned, a negative code is past any dictionary that its type could index.
    using Code = std::make_unsigned_t<T>;
    const Code shift = layout_.storage.kind == Storage::Kind::kCodes;
    const uint64_t reach = std::min<uint64_t>(std::numeric_limits<T>::max(), UINT32_MAX) + 1;
    const uint64_t bound = std::min<uint64_t>(layout_.dictionary_size, reach) + shift;
    const char* values = Value(0);
    const auto code = [&](size_t row) -> Code {
      return LoadAs<Code>(values + (row * sizeof(T))) + shift;
    };

    Code largest = 0;
    for (size_t row = 0, rows = layout_.rows; row < rows; ++row)
      largest = std::max(largest, code(row));
    // Whatever lies under a null is of no account.
    for (size_t row = 0; largest >= bound && row < layout_.rows && status.ok(); ++row) {
      if (code(row) < bound || !IsPresent(row)) continue;
      status = BadInput("row ", row, " has the code ", Digits(row), ", but there are ",
                        layout_.dictionary_size, " labels");
    }
  });
  return status;
}

absl::StatusOr<uint64_t> ArrayView::CheckOffsets() const {
  const Region& text = layout_.text.front();
  const uint64_t first = Offset(0);
  const uint64_t last = Offset(layout_.rows);
  if (first > last || last > text.size) return BadInput("an offset lies outside its text");
  bool splits_a_character = false;
  for (size_t row = 0; row < layout_.rows; ++row) {
    const uint64_t start = Offset(row);
    if (start > Offset(row + 1) || start > last) return BadInput("its offsets are out of order");
    splits_a_character |= start < last && IsContinuation(At(text)[start]);
  }
  if (splits_a_character || !IsUtf8({At(text) + first, static_cast<size_t>(last - first)}))
    MR_RETURN_IF_ERROR(CheckUtf8());
  return last - first;
}

absl::StatusOr<uint64_t> ArrayView::CheckViews() const {
  uint64_t total = 0;
  bool plainly_ascii = true;
  for (size_t row = 0; row < layout_.rows; ++row) {
    if (!IsPresent(row)) continue;
    const auto view = LoadAs<TextView>(Value(row));
    total += view.length;
    if (view.length <= TextView::kLongestInline) {
      plainly_ascii &= ((view.prefix | view.buffer | view.offset) & 0x80808080) == 0;
      continue;
    }
    plainly_ascii = false;
    if (view.buffer >= layout_.text.size() ||
        uint64_t{view.offset} + view.length > layout_.text[view.buffer].size)
      return BadInput("the view of row ", row, " lies outside its text");
  }
  // Views can share their text, and so stand for far more than the frame holds.
  if (total > kMaxFrameBytes) return LimitExceeded("its text passes a frame's limit of 256 MiB");
  if (!plainly_ascii) MR_RETURN_IF_ERROR(CheckUtf8());
  return total;
}

absl::Status ArrayView::CheckUtf8() const {
  bool valid = true;
  ForEachText(0, layout_.rows,
              [&](size_t /*row*/, std::string_view text) { valid &= IsUtf8(text); });
  return valid ? absl::OkStatus() : BadInput("its text is not UTF-8");
}

}  // namespace millrace
