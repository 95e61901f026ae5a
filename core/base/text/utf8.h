#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace millrace {

inline constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
inline constexpr char32_t kReplacementCharacter = 0xFFFD;

inline bool IsContinuation(char byte) { return (byte & 0xC0) == 0x80; }
inline bool IsHighSurrogate(char32_t unit) { return (unit & ~0x3FFU) == 0xD800; }
inline bool IsLowSurrogate(char32_t unit) { return (unit & ~0x3FFU) == 0xDC00; }

inline bool IsControl(char32_t character) {
  return character < 0x20 || (character >= 0x7F && character < 0xA0);
}

inline char32_t JoinSurrogates(char32_t high, char32_t low) {
  return 0x10000 + ((high & 0x3FF) << 10) + (low & 0x3FF);
}

// The length of the character that starts `text`, which must not be empty; or 0
// if it is cut short, overlong, a surrogate or past U+10FFFF.
inline size_t ValidSequenceLength(std::string_view text) {
  const auto lead = static_cast<uint8_t>(text[0]);
  if (lead < 0x80) return 1;
  if (lead < 0xC2 || lead > 0xF4) return 0;
  const size_t length = 2 + (lead >= 0xE0) + (lead >= 0xF0);
  if (text.size() < length) return 0;
  for (size_t i = 1; i < length; ++i) {
    if (!IsContinuation(text[i])) return 0;
  }
  const auto second = static_cast<uint8_t>(text[1]);
  const bool overlong = (lead == 0xE0 && second < 0xA0) || (lead == 0xF0 && second < 0x90);
  const bool excluded = (lead == 0xED && second > 0x9F) || (lead == 0xF4 && second > 0x8F);
  return overlong || excluded ? 0 : length;
}

// Removes and returns the first character. A bad byte gives U+FFFD.
char32_t TakeCharacter(std::string_view& text);

void AppendUtf8(char32_t character, std::string& out);

size_t CountCharacters(std::string_view text);

// `text` without its first `count` characters.
std::string_view DropCharacters(std::string_view text, size_t count);

// Unicode's one-to-one case mappings.
std::string ToLower(std::string_view text);
std::string ToUpper(std::string_view text);

}  // namespace millrace
