// FindInvalidUtf8() of byte_kernels.h. Vectors pass valid text, and the fault in any other is then
// found a character at a time.

#include <algorithm>
#include <array>
#include <cstdint>

#include "core/base/limits.h"
#include "core/base/simd/byte_kernels.h"
#include "core/base/text/utf8.h"

// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/base/simd/utf8_kernel.cc"
#include "hwy/foreach_target.h"  // IWYU pragma: keep
#include "hwy/highway.h"
#include "core/base/simd/highway.h"
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace millrace::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

using Bytes = hn::CappedTag<uint8_t, kPaddingBytes>;
constexpr ptrdiff_t kLanes = hn::MaxLanes(Bytes());

// What is judged with one branch. Where text is mixed, one for each vector would be mispredicted.
constexpr ptrdiff_t kRunBytes = 1024;

// A character has at most this many bytes before its last.
constexpr ptrdiff_t kLookBack = 3;

// Each forbidden pair of bytes has a bit, which is set in three tables at the nibbles that fit it.
// The idea is Keiser and Lemire's ("Validating UTF-8 in less than one instruction per byte").
struct PairTables {
  std::array<uint8_t, 16> lead_high, lead_low, next_high;
};

alignas(16) constexpr PairTables kForbidden = [] {
  struct Pairs {
    int first_lead, last_lead, first_next, last_next;
  };
  PairTables tables{};
  int bit = 1;
  for (const Pairs& pairs : {Pairs{0xC0, 0xC1, 0x00, 0xFF},  // Overlong.
                             {0xE0, 0xE0, 0x80, 0x9F},       // Overlong.
                             {0xED, 0xED, 0xA0, 0xBF},       // A surrogate.
                             {0xF0, 0xF0, 0x80, 0x8F},       // Overlong.
                             {0xF4, 0xF4, 0x90, 0xBF},       // Past U+10FFFF.
                             {0xF5, 0xFF, 0x00, 0xFF}}) {    // Likewise.
    tables.lead_high[pairs.first_lead / 16] |= bit;
    for (int lead = pairs.first_lead; lead <= pairs.last_lead; ++lead)
      tables.lead_low[lead % 16] |= bit;
    for (int next = pairs.first_next; next <= pairs.last_next; ++next)
      tables.next_high[next / 16] |= bit;
    bit *= 2;
  }
  return tables;
}();

HWY_INLINE auto Load(const char* p) {
  return hn::LoadU(Bytes(), reinterpret_cast<const uint8_t*>(p));
}

HWY_INLINE bool IsAscii(hn::Vec<Bytes> bytes) {
#if HWY_TARGET == HWY_WASM
  return wasm_i8x16_bitmask(bytes.raw) == 0;  // Clang makes a comparison a shift, which x86 lacks.
#else
  const hn::RebindToSigned<Bytes> as_signed;
  return hn::AllFalse(as_signed, hn::IsNegative(hn::BitCast(as_signed, bytes)));
#endif
}

// Not zero for each byte at `p` that cannot follow the three before it. Apart from the forbidden
// pairs, a byte must be a continuation just where a lead has made one due:
//
//   bytes          61 C3 A9 E2 84 A2 E2 84 61
//   due             0  0  1  0  1  1  0  1  1
//   continuation    0  0  1  0  1  1  0  1  0
HWY_INLINE auto Faults(const char* p) {
  const Bytes d;
  const auto bytes = Load(p);
  const auto before = Load(p - 1);
  const auto look_up = [&](const std::array<uint8_t, 16>& table, hn::Vec<Bytes> nibbles) HWY_ATTR {
    return hn::TableLookupBytes(hn::LoadDup128(d, table.data()), nibbles);
  };
  const auto forbidden =
      hn::And(hn::And(look_up(kForbidden.lead_high, hn::ShiftRight<4>(before)),
                      look_up(kForbidden.lead_low, hn::And(before, hn::Set(d, 0x0F)))),
              look_up(kForbidden.next_high, hn::ShiftRight<4>(bytes)));

  const auto top_bit_from = [&](uint8_t least, hn::Vec<Bytes> leads) HWY_ATTR {
    return hn::SaturatedSub(leads, hn::Set(d, least - 0x80));
  };
  const auto due = hn::Or3(top_bit_from(0xC0, before), top_bit_from(0xE0, Load(p - 2)),
                           top_bit_from(0xF0, Load(p - 3)));
  const auto continuation = hn::AndNot(hn::Add(bytes, bytes), bytes);
  return hn::OrAnd(forbidden, hn::Xor(due, continuation), hn::Set(d, 0x80));
}

// Of a whole number of vectors. Only those that touch something other than ASCII are judged.
HWY_INLINE bool IsFaultless(const char* begin, const char* end) {
  std::array<const char*, kRunBytes / kLanes> wanted;  // NOLINT(*-member-init)
  size_t count = 0;
  HWY_UNROLL(4)
  for (const char* p = begin; p < end; p += kLanes) {
    wanted[count] = p;
    count += !IsAscii(hn::Or(Load(p - kLookBack), Load(p)));
  }
  auto faults = hn::Zero(Bytes());
  HWY_UNROLL(1)
  for (size_t i = 0; i < count; ++i) faults = hn::Or(faults, Faults(wanted[i]));
  return hn::AllTrue(Bytes(), hn::Eq(faults, hn::Zero(Bytes())));
}

// `p` follows at least kLookBack bytes of valid text. Returns the start of a character before
// which all is valid, and that is within a run of the first fault or of `end`.
HWY_INLINE const char* SkipValid(const char* p, const char* end) {
  while (end - p >= kLanes) {
    for (; end - p > 8 * kLanes; p += 8 * kLanes) {
      auto all = Load(p - kLookBack);
      HWY_UNROLL(8)
      for (ptrdiff_t i = 0; i < 8 * kLanes; i += kLanes) all = hn::Or(all, Load(p + i));
      if (!IsAscii(all)) break;
    }
    const char* const run_end = p + (std::min(end - p, kRunBytes) / kLanes * kLanes);
    if (!IsFaultless(p, run_end)) break;
    p = run_end;
  }
  for (--p; IsContinuation(*p);) --p;
  return p;
}

// Checks the characters that start before `stop`. Returns the first bad one, or else the next.
const char* SkipSingly(const char* p, const char* stop, const char* end) {
  while (p < stop) {
    const size_t length = ValidSequenceLength({p, end});
    if (length == 0) break;
    p += length;
  }
  return p;
}

const char* FindInvalidUtf8(const char* p, const char* end) {
  const char* const stop = p + std::min(kLookBack, end - p);
  p = SkipSingly(p, stop, end);
  return p < stop || p == end ? p : SkipSingly(SkipValid(p, end), end, end);
}

}  // namespace
}  // namespace millrace::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace millrace {

HWY_EXPORT(FindInvalidUtf8);

const char* FindInvalidUtf8(const char* p, const char* end) {
  return HWY_DYNAMIC_DISPATCH(FindInvalidUtf8)(p, end);
}

}  // namespace millrace
#endif
