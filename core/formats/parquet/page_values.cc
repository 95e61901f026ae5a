#include "core/formats/parquet/page_values.h"

#include <algorithm>
#include <numeric>

#include "core/formats/parquet/bit_packing.h"
#include "core/formats/parquet/value_conversion.h"

namespace millrace::parquet {

absl::Status CheckPageBytes(uint64_t bytes) {
  if (bytes <= kMaxFrameBytes) return absl::OkStatus();
  return LimitExceeded(
      "a Parquet page unpacks to more than the limit of 256 MiB; write smaller pages");
}

PaddedBuffer& PageValues::Spare() {
  PaddedBuffer& spare = buffers_[last_buffer_ ^= 1];
  spare.Clear();
  return spare;
}

template <typename T>
std::span<T> PageValues::Allocate(size_t count) {
  PaddedBuffer& buffer = Spare();
  const std::span values(reinterpret_cast<T*>(buffer.Reserve(count * sizeof(T))), count);
  buffer.Commit(values.size_bytes());
  bytes_ = buffer.view();
  return values;
}

absl::Status PageValues::Decode(const Leaf& leaf, const Storage& storage, Encoding encoding,
                                std::string_view data, size_t count) {
  MR_RETURN_IF_ERROR(CheckPageBytes(uint64_t{count} * std::max<size_t>(leaf.width, storage.width)));
  count_ = count;
  width_ = leaf.width;
  WireReader in(data);
  // Some writers give a page of nulls no values at all, whatever its encoding.
  MR_RETURN_IF_ERROR(DecodeAsWritten(leaf, count == 0 ? Encoding::kPlain : encoding, in));
  if (!in.ok()) return BadInput("a page's values are damaged, or too few");
  return leaf.conversion == Leaf::Conversion::kNone ? absl::OkStatus() : Convert(leaf, storage);
}

absl::Status PageValues::DecodeAsWritten(const Leaf& leaf, Encoding encoding, WireReader& in) {
  using enum Encoding;
  const bool is_plain = encoding == kPlain;
  if (leaf.physical == Physical::kBoolean && (is_plain || encoding == kRle))
    return DecodeBooleans(encoding, in);
  if (leaf.physical >= Physical::kByteArray && encoding == kDeltaBytes) return DecodeDeltaBytes(in);
  if (width_ > 0 && encoding == kByteStreamSplit) return JoinByteStreams(in);
  if (is_plain && width_ > 0) {
    bytes_ = in.Skip(count_ * width_);
  } else if (is_plain) {
    DecodePlainBytes(in);
  } else if (leaf.physical == Physical::kByteArray && encoding == kDeltaLengths) {
    DecodeDeltaLengths(in);
  } else if (leaf.physical == Physical::kInt32 && encoding == kDelta) {
    ReadDeltas(in, Allocate<uint32_t>(count_));
  } else if (leaf.physical == Physical::kInt64 && encoding == kDelta) {
    ReadDeltas(in, Allocate<uint64_t>(count_));
  } else {
    return Unsupported("a page has the encoding ", static_cast<int>(encoding),
                       ", which is not one of its type's");
  }
  return absl::OkStatus();
}

absl::Status PageValues::DecodeBooleans(Encoding encoding, WireReader& in) {
  width_ = 1;
  if (encoding == Encoding::kRle) {
    in.GetSize();
    ReadRuns(in, 1, Allocate<uint8_t>(count_));
  } else if (const std::string_view bits = in.Skip((count_ + 7) / 8); in.ok()) {
    UnpackBits(bits.data(), 1, Allocate<uint8_t>(count_));
  }
  return absl::OkStatus();
}

void PageValues::DecodePlainBytes(WireReader& in) {
  constexpr size_t kShortBytes = 16;
  in.Require(count_ <= in.remaining() / sizeof(uint32_t));
  if (!in.ok()) return;
  PaddedBuffer& text = Spare();
  char* const room = text.Reserve(in.remaining());
  offsets_.assign(count_ + 1, 0);
  uint32_t size = 0;
  for (uint32_t& end : std::span(offsets_).subspan(1)) {
    const std::string_view value = in.GetText();
    if (!in.ok()) break;
    // Both sides are padded, and a copy of a known size is one instruction.
    value.size() <= kShortBytes ? std::memcpy(room + size, value.data(), kShortBytes)
                                : std::memcpy(room + size, value.data(), value.size());
    end = size += value.size();
  }
  text.Commit(size);
  bytes_ = text.view();
}

void PageValues::DecodeDeltaLengths(WireReader& in) {
  offsets_.assign(count_ + 1, 0);
  ReadDeltas(in, std::span(offsets_).subspan(1));
  bytes_ = in.Skip(std::accumulate(offsets_.begin(), offsets_.end(), uint64_t{0}));
  std::inclusive_scan(offsets_.begin(), offsets_.end(), offsets_.begin());
}

// Each value is some of the one before, and then bytes of its own.
absl::Status PageValues::DecodeDeltaBytes(WireReader& in) {
  std::vector<uint32_t> shared(count_);
  ReadDeltas(in, std::span(shared));
  DecodeDeltaLengths(in);
  if (!in.ok()) return absl::OkStatus();
  const uint64_t total = std::accumulate(shared.begin(), shared.end(), uint64_t{bytes_.size()});
  MR_RETURN_IF_ERROR(CheckPageBytes(total));

  const char* own = bytes_.data();
  char* const text = Allocate<char>(total).data();
  uint32_t own_start = 0;
  for (size_t i = 0; i < count_; ++i) {
    const uint32_t earlier = offsets_[i == 0 ? 0 : i - 1];
    const uint32_t own_end = offsets_[i + 1];
    const uint32_t size = shared[i] + (own_end - own_start);
    in.Require(shared[i] <= offsets_[i] - earlier && (width_ == 0 || size == width_));
    if (!in.ok()) break;
    std::copy(own + own_start, own + own_end,
              std::copy_n(text + earlier, shared[i], text + offsets_[i]));
    offsets_[i + 1] = offsets_[i] + size;
    own_start = own_end;
  }
  return absl::OkStatus();
}

// The first bytes of all the values come first, and then the second ones.
absl::Status PageValues::JoinByteStreams(WireReader& in) {
  const std::string_view streams = in.Skip(count_ * width_);
  in.Require(in.done());
  if (!in.ok()) return absl::OkStatus();
  char* const values = Allocate<char>(streams.size()).data();
  for (size_t i = 0; i < count_; ++i) {
    for (size_t byte = 0; byte < width_; ++byte)
      values[(i * width_) + byte] = streams[(byte * count_) + i];
  }
  return absl::OkStatus();
}

absl::Status PageValues::Convert(const Leaf& leaf, const Storage& storage) {
  PaddedBuffer& converted = Spare();
  std::vector<uint32_t> offsets = {0};
  for (size_t i = 0; i < count_; ++i) {
    MR_RETURN_IF_ERROR(AppendConverted(leaf, storage, At(i), converted));
    if (!storage.is_text()) continue;
    MR_RETURN_IF_ERROR(CheckPageBytes(converted.size()));
    offsets.push_back(converted.size());
  }
  offsets_ = std::move(offsets);
  width_ = storage.is_text() ? 0 : storage.width;
  bytes_ = converted.view();
  return absl::OkStatus();
}

absl::Status PageValues::DecodeCodes(std::string_view data, size_t count) {
  WireReader in(data);
  const unsigned bits = count == 0 ? 0 : in.Get<uint8_t>();
  count_ = count;
  width_ = std::bit_ceil(std::max(bits + 7, 8U) / 8);
  MR_RETURN_IF_ERROR(CheckPageBytes(uint64_t{count} * width_));
  switch (width_) {
    case 1: ReadRuns(in, bits, Allocate<uint8_t>(count)); break;
    case 2: ReadRuns(in, bits, Allocate<uint16_t>(count)); break;
    case 4: ReadRuns(in, bits, Allocate<uint32_t>(count)); break;
    default: in.Require(false);
  }
  return in.ok() ? absl::OkStatus()
                 : BadInput("a page's places in its dictionary are damaged, or too few");
}

absl::StatusOr<std::string_view> PageValues::Arrange(std::span<const uint8_t> present,
                                                     ArrayLayout& layout) {
  const size_t rows = present.empty() ? count_ : present.size();
  layout.rows = rows;
  layout.validity.clear();
  layout.text.clear();
  layout.values = {0, static_cast<uint32_t>(bytes_.size())};
  if (present.empty() && width_ > 0) return bytes_;

  const uint64_t value_bytes =
      width_ > 0 ? uint64_t{rows} * width_ : (uint64_t{rows} + 1) * sizeof(uint32_t);
  MR_RETURN_IF_ERROR(CheckPageBytes(value_bytes));
  const std::string_view values = bytes_;
  layout.values.size = static_cast<uint32_t>(value_bytes);
  const Region bitmap = {layout.values.size, static_cast<uint32_t>((present.size() + 7) / 8)};
  const Region text = {bitmap.offset + bitmap.size,
                       width_ > 0 ? 0 : static_cast<uint32_t>(values.size())};
  char* const out = Allocate<char>(text.offset + text.size).data();

  // A null takes the value that follows it, or padding. For offsets, that makes it empty.
  const auto spread = [&](const char* next, size_t count, auto width) {
    for (size_t row = 0; row < count; ++row) {
      std::memcpy(out + (row * width), next, width);
      next += present[row] * width;
    }
  };
  constexpr std::integral_constant<size_t, sizeof(uint32_t)> kFourBytes;
  if (width_ == 0) {
    const auto* const offsets = reinterpret_cast<const char*>(offsets_.data());
    present.empty() ? void(std::memcpy(out, offsets, value_bytes))
                    : spread(offsets, rows, kFourBytes);
    std::memcpy(out + (rows * kFourBytes), &offsets_.back(), kFourBytes);
    std::ranges::copy(values, out + text.offset);
    layout.text = {text};
  } else if (width_ == sizeof(uint64_t)) {
    spread(values.data(), rows, std::integral_constant<size_t, sizeof(uint64_t)>());
  } else if (width_ == 1) {
    spread(values.data(), rows, std::integral_constant<size_t, 1>());
  } else {
    width_ == kFourBytes ? spread(values.data(), rows, kFourBytes)
                         : spread(values.data(), rows, width_);
  }
  if (present.empty()) return bytes_;

  layout.validity = {bitmap};
  std::memset(out + bitmap.offset, 0, bitmap.size);
  for (size_t row = 0; row < rows; ++row)
    out[bitmap.offset + (row / 8)] |= static_cast<char>(present[row] << (row % 8));
  return bytes_;
}

}  // namespace millrace::parquet
