#include "core/base/text/utf8.h"

#include <algorithm>
#include <bit>
#include <span>

#include "absl/strings/ascii.h"
#include "core/base/hash.h"

namespace millrace {
namespace {

// Every `stride`th character from `first` to `last` maps to itself plus `shift`.
struct CaseRun {
  char32_t first;
  char32_t last;
  uint32_t stride;
  int32_t shift;
};

#include "core/base/text/case_runs.inc"

std::string MapCase(std::string_view text, std::span<const CaseRun> runs,
                    char (*map_ascii)(unsigned char)) {
  std::string out;
  out.reserve(text.size());
  while (!text.empty()) {
    char32_t character = TakeCharacter(text);
    if (character < 0x80) {
      out += map_ascii(character);
      continue;
    }
    const auto run = std::ranges::lower_bound(runs, character, {}, &CaseRun::last);
    if (run != runs.end() && run->first <= character &&
        (character - run->first) % run->stride == 0) {
      character += run->shift;
    }
    AppendUtf8(character, out);
  }
  return out;
}

}  // namespace

char32_t TakeCharacter(std::string_view& text) {
  const size_t length = ValidSequenceLength(text);
  char32_t character = static_cast<uint8_t>(text[0]);
  if (length == 0) character = kReplacementCharacter;
  if (length > 1) character &= 0x7FU >> length;
  for (size_t i = 1; i < length; ++i) character = (character << 6) | (text[i] & 0x3F);
  text.remove_prefix(std::max<size_t>(length, 1));
  return character;
}

void AppendUtf8(char32_t character, std::string& out) {
  if (character < 0x80) {
    out += static_cast<char>(character);
    return;
  }
  int following = 1 + (character >= 0x800) + (character >= 0x10000);
  out += static_cast<char>((0xFF80U >> following) | (character >> (6 * following)));
  while (following-- > 0) {
    out += static_cast<char>(0x80 | ((character >> (6 * following)) & 0x3F));
  }
}

[[gnu::flatten]] size_t CountCharacters(std::string_view text) {
  const auto continuations = [](uint64_t word) {
    return std::popcount(word & ~(word << 1) & 0x8080808080808080);
  };
  size_t count = text.size();
  for (; text.size() > 8; text.remove_prefix(8)) count -= continuations(LoadWord(text.data()));
  return count - continuations(ShortWord(text));
}

std::string_view DropCharacters(std::string_view text, size_t count) {
  for (; count > 0 && !text.empty(); --count) TakeCharacter(text);
  return text;
}

std::string ToLower(std::string_view text) { return MapCase(text, kToLower, absl::ascii_tolower); }

std::string ToUpper(std::string_view text) { return MapCase(text, kToUpper, absl::ascii_toupper); }

}  // namespace millrace
