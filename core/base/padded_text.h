// Hashing, comparing and copying short texts a word at a time. Sizes vary at random, so up to
// kShortTextBytes nothing branches on them.
//
// A text is padded if kShortTextBytes can be read from its end. Input is, and so are the labels of
// a StringDictionary.

#pragma once

#include <bit>
#include <cstring>
#include <string_view>

#include "absl/base/attributes.h"
#include "core/base/hash.h"

namespace millrace {

inline constexpr size_t kShortTextBytes = 16;

// A text of up to kShortTextBytes, followed by zeros.
struct TextWords {
  static TextWords Of(std::string_view text) {
    return text.size() <= 8 ? TextWords{ShortWord(text)}
                            : TextWords{LoadWord(text.data()), ShortWord(text.substr(8))};
  }

  ABSL_ATTRIBUTE_ALWAYS_INLINE static TextWords OfPadded(const char* text, size_t size) {
    static constexpr uint64_t kOnesThenZeros[] = {UINT64_MAX, UINT64_MAX, 0, 0};
    const char* mask = reinterpret_cast<const char*>(kOnesThenZeros) + kShortTextBytes - size;
    return {LoadWord(text) & LoadWord(mask), LoadWord(text + 8) & LoadWord(mask + 8)};
  }

  // Two texts with the same digest and the same `high` have the same `low`.
  uint64_t Digest() const { return low ^ std::rotl(high * kGoldenRatio, 32); }

  uint64_t low = 0;
  uint64_t high = 0;
};

// Visits words that cover a text of more than kShortTextBytes.
template <typename Visit>
ABSL_ATTRIBUTE_ALWAYS_INLINE inline void ForEachWordOfLongText(size_t size, Visit visit) {
  const size_t last = size - 8;
  visit(0);
  visit(8);
  visit(last - 8);
  visit(last);
  for (size_t at = 16; at + 8 < last; at += 8) visit(at);
}

// For hash tables. It is never saved, so it need not be mixed as well as HashText() is. That of up
// to eight bytes is those bytes.
template <bool kIsPadded>
ABSL_ATTRIBUTE_ALWAYS_INLINE inline uint64_t DigestOf(std::string_view text) {
  if (text.size() <= kShortTextBytes)
    return (kIsPadded ? TextWords::OfPadded(text.data(), text.size()) : TextWords::Of(text))
        .Digest();
  uint64_t digest = 0;
  ForEachWordOfLongText(text.size(), [&](size_t at) {
    digest = std::rotl((digest ^ LoadWord(text.data() + at)) * kGoldenRatio, 32);
  });
  return digest;
}

// Only the high bits are well mixed.
inline uint64_t Scatter(uint64_t digest) { return (digest ^ (digest >> 29)) * kGoldenRatio; }

// `padded` has the size of `text`. A call of memcmp would cost more, and in WebAssembly goes a byte
// at a time.
template <bool kIsPadded>
ABSL_ATTRIBUTE_ALWAYS_INLINE inline bool IsSameText(std::string_view text, const char* padded) {
  if (text.size() <= kShortTextBytes) {
    const TextWords a =
        kIsPadded ? TextWords::OfPadded(text.data(), text.size()) : TextWords::Of(text);
    const TextWords b = TextWords::OfPadded(padded, text.size());
    return ((a.low ^ b.low) | (a.high ^ b.high)) == 0;
  }
  uint64_t differences = 0;
  ForEachWordOfLongText(text.size(), [&](size_t at) {
    differences |= LoadWord(text.data() + at) ^ LoadWord(padded + at);
  });
  return differences == 0;
}

// It may write up to kShortTextBytes more. In WebAssembly, a copy of unknown length is a call into
// the runtime.
ABSL_ATTRIBUTE_ALWAYS_INLINE inline void CopyPadded(std::string_view text, char* out) {
  size_t at = 0;
  do {
    std::memcpy(out + at, text.data() + at, kShortTextBytes);
    at += kShortTextBytes;
  } while (at < text.size());
}

}  // namespace millrace
