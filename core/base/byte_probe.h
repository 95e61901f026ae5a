// Searches of 16 bytes that are inlined into the decoders. Most values end
// within one such vector, where a wider one would not repay a dispatched call;
// long runs go to byte_kernels.h.

#pragma once

#include <bit>
#include <cstdint>

#include "hwy/highway.h"

namespace millrace {

// Sixteen bytes of padded text. Each test gives a bit for each byte.
class ByteProbe {
 public:
  static constexpr int kBytes = 16;

  explicit ByteProbe(const char* p)
      : bytes_(hwy::HWY_NAMESPACE::LoadU(Tag(), reinterpret_cast<const uint8_t*>(p))) {}

  template <typename... Chars>
  uint32_t AnyOf(Chars... chars) const {
    return Bits(Equal(chars...));
  }

  // What ends a run of ordinary characters in a JSON string.
  uint32_t StringStops() const {
    namespace hn = hwy::HWY_NAMESPACE;
    const auto control = hn::Eq(hn::And(bytes_, hn::Set(Tag(), 0xE0)), hn::Zero(Tag()));
    return Bits(hn::Or(Equal('"', '\\'), control));
  }

  uint32_t Digits() const {
    namespace hn = hwy::HWY_NAMESPACE;
    return Bits(hn::Lt(hn::Sub(bytes_, hn::Set(Tag(), '0')), hn::Set(Tag(), 10)));
  }

  // The bytes that differ from those of `other`.
  uint32_t Differences(const ByteProbe& other) const {
    return Bits(hwy::HWY_NAMESPACE::Eq(bytes_, other.bytes_)) ^ 0xFFFF;
  }

 private:
  using Tag = hwy::HWY_NAMESPACE::Full128<uint8_t>;
  using Lanes = hwy::HWY_NAMESPACE::Mask<Tag>;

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

  hwy::HWY_NAMESPACE::Vec<Tag> bytes_;
};

// The first of `chars` at or after `p`. One must occur before the padding.
template <typename... Chars>
const char* FindAnyOf(const char* p, Chars... chars) {
  for (;; p += ByteProbe::kBytes) {
    if (const uint32_t found = ByteProbe(p).AnyOf(chars...)) {
      return p + std::countr_zero(found);
    }
  }
}

}  // namespace millrace
