#include "core/formats/parquet/bit_packing.h"

#include <algorithm>

#include "core/base/word.h"
#include "core/formats/parquet/thrift.h"

namespace millrace::parquet {
namespace {

// A run is bit-packed in groups of this many, each of which then ends with a byte.
constexpr size_t kGroupValues = 8;

uint32_t GetRepeatedValue(WireReader& in, unsigned width) {
  const std::string_view bytes = in.Skip((width + 7) / 8);
  uint32_t value = 0;
  std::ranges::copy(bytes, reinterpret_cast<char*>(&value));
  in.Require(uint64_t{value} >> width == 0);
  return value;
}

}  // namespace

template <typename T>
void UnpackBits(const char* bytes, unsigned width, std::span<T> out) {
  // A word that is loaded from the byte where a value starts has at least this much of it.
  constexpr unsigned kBitsOfOneLoad = 57;

  const uint64_t mask = width == 0 ? 0 : ~uint64_t{0} >> (64 - width);
  T* next = out.data();
  T* const end = next + out.size();
  if (width <= kGroupValues) {
    for (; end - next >= std::ptrdiff_t{kGroupValues}; next += kGroupValues, bytes += width) {
      const uint64_t group = LoadWord(bytes);
      for (unsigned i = 0; i < kGroupValues; ++i)
        next[i] = static_cast<T>((group >> (i * width)) & mask);
    }
  }
  for (uint64_t bit = 0; next != end; bit += width) {
    const char* const start = bytes + (bit / 8);
    uint64_t value = LoadWord(start) >> (bit % 8);
    if (sizeof(T) == sizeof(uint64_t) && width > kBitsOfOneLoad)
      value |= LoadWord(start + 8) << 1 << (63 - (bit % 8));
    *next++ = static_cast<T>(value & mask);
  }
}

template <typename T>
void ReadRuns(WireReader& in, unsigned width, std::span<T> out) {
  while (!out.empty() && in.ok()) {
    const uint64_t head = GetVarint(in);
    const bool is_packed = (head & 1) != 0;
    const uint64_t length =
        std::min<uint64_t>(head >> 1, UINT32_MAX) * (is_packed ? kGroupValues : 1);
    const std::span<T> run = out.first(std::min<uint64_t>(length, out.size()));
    out = out.subspan(run.size());
    if (!is_packed) {
      std::ranges::fill(run, static_cast<T>(GetRepeatedValue(in, width)));
      continue;
    }
    const std::string_view bytes = in.Skip(((uint64_t{run.size()} * width) + 7) / 8);
    if (in.ok()) UnpackBits(bytes.data(), width, run);
  }
}

std::optional<uint32_t> PeekConstant(WireReader in, unsigned width, size_t count) {
  const uint64_t head = GetVarint(in);
  if ((head & 1) != 0 || head >> 1 < count) return std::nullopt;
  const uint32_t value = GetRepeatedValue(in, width);
  return in.ok() ? std::optional(value) : std::nullopt;
}

void WriteRuns(std::span<const uint32_t> values, unsigned width, WireWriter& out) {
  if (values.empty()) return;
  if (std::ranges::adjacent_find(values, std::not_equal_to()) == values.end()) {
    PutVarint(values.size() << 1, out);
    return out.PutArray<char>({reinterpret_cast<const char*>(values.data()), (width + 7) / 8});
  }
  const size_t groups = (values.size() + kGroupValues - 1) / kGroupValues;
  PutVarint((groups << 1) | 1, out);
  char* next = out.Extend(groups * width);
  uint64_t pending = 0;
  unsigned bits = 0;
  for (const uint32_t value : values) {
    pending |= uint64_t{value} << bits;
    for (bits += width; bits >= 8; bits -= 8, pending >>= 8) *next++ = static_cast<char>(pending);
  }
  if (bits > 0) *next = static_cast<char>(pending);
}

template <typename T>
void ReadDeltas(WireReader& in, std::span<T> out) {
  const uint64_t block_values = GetVarint(in);
  const uint64_t miniblocks = GetVarint(in);
  const uint64_t count = GetVarint(in);
  auto value = static_cast<T>(GetSignedVarint(in));
  in.Require(count == out.size() && miniblocks > 0 && miniblocks <= block_values &&
             block_values <= UINT32_MAX && block_values % (miniblocks * kGroupValues) == 0);
  if (!in.ok() || out.empty()) return;
  const uint64_t miniblock_values = block_values / miniblocks;
  out.front() = value;
  for (out = out.subspan(1); !out.empty() && in.ok();) {
    const auto least = static_cast<T>(GetSignedVarint(in));
    // The last block lists a width even for the miniblocks that it lacks.
    for (const char byte : in.Skip(miniblocks)) {
      if (out.empty()) break;
      const auto width = static_cast<uint8_t>(byte);
      in.Require(width <= 64);
      const std::string_view bytes = in.Skip(miniblock_values * width / 8);
      if (!in.ok()) return;
      const std::span<T> deltas = out.first(std::min<uint64_t>(miniblock_values, out.size()));
      UnpackBits(bytes.data(), width, deltas);
      for (T& delta : deltas) delta = value += least + delta;
      out = out.subspan(deltas.size());
    }
  }
}

template void UnpackBits(const char*, unsigned, std::span<uint8_t>);
template void ReadRuns(WireReader&, unsigned, std::span<uint8_t>);
template void ReadRuns(WireReader&, unsigned, std::span<uint16_t>);
template void ReadRuns(WireReader&, unsigned, std::span<uint32_t>);
template void ReadDeltas(WireReader&, std::span<uint32_t>);
template void ReadDeltas(WireReader&, std::span<uint64_t>);

}  // namespace millrace::parquet
