#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <string>
#include <string_view>

#include "core/base/limits.h"
#include "core/base/simd/byte_kernels.h"
#include "core/base/simd/byte_probe.h"

namespace millrace {

// The byte that a backslash and `letter` stand for, or zero.
inline char JsonEscapeOf(char letter) {
  static constexpr auto kBytes = [] {
    constexpr std::string_view kPairs = "\"\"\\\\//b\bf\fn\nr\rt\t";
    std::array<char, 256> bytes{};
    for (size_t i = 0; i < kPairs.size(); i += 2) bytes[kPairs[i]] = kPairs[i + 1];
    return bytes;
  }();
  return kBytes[static_cast<uint8_t>(letter)];
}

// One valid JSON value, as written: a string's text includes its quotes.
struct JsonToken {
  bool absent() const { return text.empty(); }
  const char* end() const { return text.data() + text.size(); }
  bool is_null() const { return text.starts_with('n'); }
  bool is_string() const { return text.starts_with('"'); }

  // A string's characters, or any other value as written. The view is of the
  // input or, if there were escapes, of `scratch`. A lone surrogate becomes
  // U+FFFD.
  inline std::string_view Content(std::string& scratch) const;

  std::string_view text;

 private:
  std::string_view Unescaped(std::string& scratch) const;
};

// Validates RFC 8259 in padded text that is already known to be UTF-8.
//
// Each step takes a position and returns the one after what it read, or null
// with the cause in fault(). None checks for the end of the text: a control
// character must come first, and zero padding will do.
class JsonScanner {
 public:
  // With `single_line`, a line feed is not white space, so no step passes one. Unless `strict`, it
  // also takes NaN, Infinity and -Infinity, and a comma before the outermost closing bracket.
  explicit JsonScanner(bool single_line, bool strict = false)
      : spaces_(Bit(' ') | Bit('\t') | Bit('\r') | (single_line ? 0 : Bit('\n'))),
        strict_(strict) {}

  const char* SkipSpace(const char* p) const {
    while (static_cast<uint8_t>(*p) <= ' ' && (spaces_ & Bit(*p)) != 0) ++p;
    return p;
  }

  // The first quote, backslash or control character at or after `p`.
  static const char* NextStringStop(const char* p) {
    for (const char* const far = p + kPaddingBytes; p != far; p += ByteProbe::kBytes) {
      if (const uint32_t stops = ByteProbe(p).StringStops()) return p + std::countr_zero(stops);
    }
    return FindStringStop(p);
  }

  // `p` is at the opening quote.
  const char* SkipString(const char* p) {
    p = NextStringStop(p + 1);
    return *p == '"' ? p + 1 : SkipEscapedString(p);
  }

  // `depth` is the number of containers around the value.
  const char* SkipValue(const char* p, int depth) {
    return *p == '"' ? SkipString(p) : SkipOther(p, depth);
  }

  // `p` is at the opening brace. `member(key, value)` is given the position of
  // each value, and returns what a step would.
  template <typename Member>
  const char* ReadObject(const char* p, int depth, Member member) {
    return ReadItems(p, depth, '}', [&](const char* key) -> const char* {
      if (*key != '"') return Fail("expected a key in double quotes");
      const char* key_end = SkipString(key);
      if (key_end == nullptr) return nullptr;
      const char* colon = SkipSpace(key_end);
      if (*colon != ':') return Fail("expected ':' after a key");
      return member(JsonToken{{key, key_end}}, SkipSpace(colon + 1));
    });
  }

  // Likewise from the opening bracket, with `element(value)`.
  template <typename Element>
  const char* ReadArray(const char* p, int depth, Element element) {
    return ReadItems(p, depth, ']', element);
  }

  const char* Fail(std::string_view fault) {
    fault_ = fault;
    return nullptr;
  }

  std::string_view fault() const { return fault_; }

 private:
  static constexpr uint64_t Bit(char c) { return uint64_t{1} << c; }

  template <typename Item>
  const char* ReadItems(const char* p, int depth, char close, Item item) {
    if (depth >= kMaxJsonDepth) return Fail("nested deeper than the limit of 1,024");
    p = SkipSpace(p + 1);
    if (*p == close) return p + 1;
    while ((p = item(p)) != nullptr) {
      p = SkipSpace(p);
      if (*p == close) return p + 1;
      if (*p != ',') return Fail(close == '}' ? "expected ',' or '}'" : "expected ',' or ']'");
      p = SkipSpace(p + 1);
      if (depth == 0 && *p == close && !strict_) return p + 1;
    }
    return nullptr;
  }

  const char* SkipEscapedString(const char* stop);
  const char* SkipNumber(const char* p);
  const char* SkipNonFinite(const char* p);
  const char* SkipOther(const char* p, int depth);

  uint64_t spaces_;
  bool strict_;
  std::string_view fault_;
};

std::string_view JsonToken::Content(std::string& scratch) const {
  if (!is_string()) return text;
  const std::string_view inner(text.data() + 1, text.size() - 2);
  return *JsonScanner::NextStringStop(inner.data()) == '"' ? inner : Unescaped(scratch);
}

// Whether padded UTF-8 is a value, with nothing but white space around it.
bool IsOneJsonValue(std::string_view text);

}  // namespace millrace
