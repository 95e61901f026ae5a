// The inner loops of LineBlocks. Each reads the usual form of one kind of value, from line after
// line, and calls nothing: V8 would otherwise keep all its variables on the stack.

#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>

#include "core/formats/common/cell.h"

namespace millrace {

// How far a line has been read.
struct LineCursor {
  const char* p;
  size_t row;
};
using LineCursors = std::span<LineCursor>;

// A value, and the bytes that must be around it. What follows those is not looked at, so whoever
// reads on must refuse anything that could be more of the value.
struct UsualValue {
  enum class Kind : uint8_t {
    kNone,  // There are only the bytes before it.
    kCell,  // By the form of `cell`. A date is a number.
    kIsoTime,
    kUnwantedText,
    kUnwantedJsonText,  // It may have escapes of one letter.
    kUnwantedInteger,
    kUnwantedNumber,
    kUnwantedBool,
    kUnusual,  // It has no usual form.
  };

  // There is room for ByteProbe::kBytes before it, and for four after it.
  void AppendBefore(std::string_view bytes);
  void AppendAfter(char byte) { after[after_size++] = byte; }

  // A text ends at either of these, or at a control character.
  void SetStops(char a, char b) {
    stops[0].fill(a);
    stops[1].fill(b);
  }

  // Reads it from one line after another, and counts those before the first that lacks it.
  size_t ReadFrom(LineCursors cursors) const;

  Kind kind = Kind::kUnusual;
  const Cell* cell = nullptr;
  char point = '.';

  // A text starts with a byte that is true here.
  const std::array<bool, 256>* starts_text = nullptr;

  std::array<std::array<char, ByteProbe::kBytes>, 2> stops{};
  std::array<char, ByteProbe::kBytes> before{};
  std::array<char, 4> after{};
  uint32_t before_size = 0;
  uint32_t after_size = 0;
};

// Each of these returns the end of the usual form of a value of JSON, or null.

inline const char* SkipUsualInteger(const char* p) {
  const char* end = p + std::countr_zero(static_cast<uint16_t>(ByteProbe(p).NonDigits()));
  const bool has_ended = *end == ',' || (*end | 0x20) == '}';  // Or ']'.
  return end != p && (*p != '0' || end == p + 1) && has_ended ? end : nullptr;
}

// Nothing branches on its sign, its point or how many digits it has.
inline const char* SkipUsualNumber(const char* p) {
  constexpr uint32_t kPastProbe = ~uint32_t{0} << ByteProbe::kBytes;
  p += *p == '-';
  const uint32_t stops = ByteProbe(p).NonDigits() | kPastProbe;
  const uint32_t whole = std::countr_zero(stops);
  const uint32_t size = std::countr_zero(stops & (stops - (p[whole] == '.')));
  const bool has_digits = (whole > 0) & (size != whole + 1) & ((*p != '0') | (whole == 1));
  const bool has_ended = (size < ByteProbe::kBytes) & ((p[size] | 0x20) != 'e');
  return has_digits && has_ended ? p + size : nullptr;
}

// Nothing branches on which of the two it is.
inline const char* SkipUsualBool(const char* p) {
  const bool is_false = *p == 'f';
  const bool spelt = LoadAs<uint32_t>(p + is_false) == LoadAs<uint32_t>(&"truealse"[4 * is_false]);
  return spelt ? p + 4 + is_false : nullptr;
}

}  // namespace millrace
