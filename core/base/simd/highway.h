// Highway, with overloads for what SIMD128 does in one instruction and Highway's own templates do
// in six to twelve.

#pragma once

#include <cstdint>

#include "hwy/highway.h"  // IWYU pragma: export

#if HWY_TARGET == HWY_WASM
namespace hwy::HWY_NAMESPACE {

// Every search of text goes through this, Highway's own FindFirstTrue() included.
HWY_INLINE uint64_t BitsFromMask(Full128<uint8_t> /*tag*/, Mask128<uint8_t> mask) {
  return wasm_i8x16_bitmask(mask.raw);
}

HWY_INLINE Vec128<uint8_t> TableLookupBytesOr0(Vec128<uint8_t> table, Vec128<uint8_t> indices) {
  return {wasm_i8x16_swizzle(table.raw, indices.raw)};
}

}  // namespace hwy::HWY_NAMESPACE
#endif
