// Searches of 16 bytes that are inlined into the decoders. Most values end
// within one such vector, where a wider one would not repay a dispatched call;
// long runs go to byte_kernels.h.

#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>

#include "absl/base/attributes.h"
#include "core/base/simd/highway.h"

namespace millrace {

// Sixteen bytes of padded text. Each test gives a bit for each byte.
class ByteProbe {
 public:
  static constexpr int kBytes = 16;

  // For each of sixteen decimal places, the byte that holds it or else kNoByte.
  using Places = std::array<uint8_t, kBytes>;
  static constexpr uint8_t kNoByte = 0x80;

  explicit ByteProbe(const char* p) : bytes_(Load<uint8_t>(p)) {}

  template <typename... Chars>
  uint32_t AnyOf(Chars... chars) const {
    return Bits(Equal(chars...));
  }

  // What ends a run of ordinary characters in a JSON string. Flipping a bit moves the quote
  // to just after the control characters.
  uint32_t StringStops() const {
    namespace hn = hwy::HWY_NAMESPACE;
    return Bits(
        hn::Or(Below(Flipped(kVectors.quote_flip), Load<int8_t>(kVectors.past_quote.data())),
               hn::Eq(bytes_, Load<uint8_t>(kVectors.backslash.data()))));
  }

  // The control characters, and the bytes that are the same in `a` or `b`.
  uint32_t ControlsOr(const ByteProbe& a, const ByteProbe& b) const {
    namespace hn = hwy::HWY_NAMESPACE;
    const Bytes controls = hn::Min(bytes_, Load<uint8_t>(kVectors.last_control.data()));
    return Bits(hn::Or(hn::Eq(bytes_, controls),
                       hn::Or(hn::Eq(bytes_, a.bytes_), hn::Eq(bytes_, b.bytes_))));
  }

  uint32_t Spaces() const { return Matches(ByteProbe(kVectors.space.data())); }
  uint32_t LineFeeds() const { return Matches(ByteProbe(kVectors.line_feed.data())); }

  uint32_t NonDigits() const {
    return Bits(Below(Load<int8_t>(kVectors.nine.data()), Flipped(kVectors.digit_flip)));
  }

  uint32_t NonCapitals() const {
    namespace hn = hwy::HWY_NAMESPACE;
    const Bytes shifted = hn::Add(bytes_, Load<uint8_t>(kVectors.capital_shift.data()));
    return Bits(Below(Load<int8_t>(kVectors.last_capital.data()),
                      hn::BitCast(hn::Full128<int8_t>(), shifted)));
  }

  // The bytes that are the same in `other`.
  uint32_t Matches(const ByteProbe& other) const {
    return Bits(hwy::HWY_NAMESPACE::Eq(bytes_, other.bytes_));
  }

  // The number that the digits at `places` make, which is exact for up to fifteen. A byte below '0'
  // counts as 0. For example:
  //
  //   text     7 0 2 1 . 5 ,
  //   digits   0 0 0 0 0 0 0 0 0 0 0 7 0 2 1 5
  //   pairs      0   0   0   0   0   7   2  15
  //   fours          0       0       7     215
  //   eights                 0           70215
  double Number(const Places& places) const {
    namespace hn = hwy::HWY_NAMESPACE;
    const hn::Full128<uint16_t> d16;
    const hn::Full128<int32_t> d32;
    const hn::RebindToSigned<decltype(d16)> signed16;
    const Bytes digits =
        hn::TableLookupBytesOr0(hn::SaturatedSub(bytes_, Load<uint8_t>(kVectors.zero_digit.data())),
                                Load<uint8_t>(places.data()));
    const auto pairs =
        hn::ShiftRight<8>(hn::Mul(hn::BitCast(d16, digits), Load<uint16_t>(kVectors.tens.data())));
    const auto fours = hn::WidenMulPairwiseAdd(d32, hn::BitCast(signed16, pairs),
                                               Load<int16_t>(kVectors.hundreds.data()));
    const auto eights = hn::WidenMulPairwiseAdd(d32, hn::OrderedDemote2To(signed16, fours, fours),
                                                Load<int16_t>(kVectors.ten_thousands.data()));
    const hn::Full128<double> d64;
    return hn::ReduceSum(d64, hn::Mul(hn::PromoteLowerTo(d64, eights),
                                      Load<double>(kVectors.hundred_millions.data())));
  }

 private:
  using Tag = hwy::HWY_NAMESPACE::Full128<uint8_t>;
  using Bytes = hwy::HWY_NAMESPACE::Vec<Tag>;
  using SignedBytes = hwy::HWY_NAMESPACE::Vec128<int8_t>;
  using Lanes = hwy::HWY_NAMESPACE::Mask<Tag>;

  // Defined out of the compiler's sight. V8 loads a vector with one instruction, but builds a
  // constant one with three or more, at each use.
  struct alignas(kBytes) Vectors {
    std::array<uint8_t, kBytes> quote_flip, past_quote, backslash, digit_flip, nine, zero_digit;
    std::array<uint8_t, kBytes> capital_shift, last_capital, last_control;
    std::array<char, kBytes> space, line_feed;
    std::array<int16_t, kBytes / 2> tens, hundreds, ten_thousands;
    std::array<double, 2> hundred_millions;
  };
  static const Vectors kVectors;

  template <typename Lane>
  static hwy::HWY_NAMESPACE::Vec128<Lane> Load(const void* p) {
    return hwy::HWY_NAMESPACE::LoadU(hwy::HWY_NAMESPACE::Full128<Lane>(),
                                     static_cast<const Lane*>(p));
  }

  // Each value's end waits on the one before, so a step saved in these tests is saved in full.
  // Only a signed comparison is one instruction: every flip, and every bound that it is compared
  // with, has the top bit turned over.
  SignedBytes Flipped(const std::array<uint8_t, kBytes>& bits) const {
    namespace hn = hwy::HWY_NAMESPACE;
    return hn::BitCast(hn::Full128<int8_t>(), hn::Xor(bytes_, Load<uint8_t>(bits.data())));
  }

  static Lanes Below(SignedBytes low, SignedBytes high) {
    return hwy::HWY_NAMESPACE::RebindMask(Tag(), hwy::HWY_NAMESPACE::Lt(low, high));
  }

  template <typename... Chars>
  Lanes Equal(char first, Chars... rest) const {
    namespace hn = hwy::HWY_NAMESPACE;
    const Lanes equal = hn::Eq(bytes_, hn::Set(Tag(), static_cast<uint8_t>(first)));
    if constexpr (sizeof...(rest) == 0) {
      return equal;
    } else {
      return hn::Or(equal, Equal(rest...));
    }
  }

  static uint32_t Bits(Lanes lanes) {
    return static_cast<uint32_t>(hwy::HWY_NAMESPACE::BitsFromMask(Tag(), lanes));
  }

  Bytes bytes_;
};

inline constexpr int kWideProbeBytes = 4 * ByteProbe::kBytes;

// A test of ByteProbe over four of them. Where a value's length varies at random, that costs less
// than the loop's mispredicted end.
template <typename Test>
ABSL_ATTRIBUTE_ALWAYS_INLINE inline uint64_t ProbeWidely(const char* p, Test test) {
  const auto at = [&](int offset) { return uint64_t{test(ByteProbe(p + offset))} << offset; };
  return at(0) | at(16) | at(32) | at(48);
}

// The first of `chars` at or after `p`. One must occur before the padding.
template <typename... Chars>
const char* FindAnyOf(const char* p, Chars... chars) {
  for (;; p += ByteProbe::kBytes) {
    if (const uint32_t found = ByteProbe(p).AnyOf(chars...)) {
      return p + std::countr_zero(found);
    }
  }
}

// Likewise, or `end` if none comes before that.
template <typename... Chars>
const char* FindAnyBefore(const char* p, const char* end, Chars... chars) {
  for (; p < end; p += ByteProbe::kBytes) {
    if (const uint32_t found = ByteProbe(p).AnyOf(chars...))
      return std::min(p + std::countr_zero(found), end);
  }
  return end;
}

}  // namespace millrace
