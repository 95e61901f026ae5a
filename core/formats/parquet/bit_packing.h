// Parquet's encodings of integers.

#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "core/base/wire.h"

namespace millrace::parquet {

// Reads values of `width` bits, the lowest first, from padded `bytes` that hold them all.
template <typename T>
void UnpackBits(const char* bytes, unsigned width, std::span<T> out);

// Fills `out` from runs that each repeat one value, or have theirs bit-packed. `in` is padded, and
// fails if the runs are too few. `width` must fit T.
template <typename T>
void ReadRuns(WireReader& in, unsigned width, std::span<T> out);

// If the first such run has `count` or more of one value, that value.
std::optional<uint32_t> PeekConstant(WireReader in, unsigned width, size_t count);

// As one run, or as one that repeats if all are the same.
void WriteRuns(std::span<const uint32_t> values, unsigned width, WireWriter& out);

// Fills `out` from the encoding that has the differences between values, bit-packed in blocks.
template <typename T>
void ReadDeltas(WireReader& in, std::span<T> out);

}  // namespace millrace::parquet
