#include "core/formats/common/lines/log_escapes.h"

#include <algorithm>
#include <charconv>
#include <optional>
#include <string>

#include "core/base/simd/byte_kernels.h"
#include "core/base/text/utf8.h"

namespace millrace {
namespace {

// Removes an escape that starts with `lead` and has that many hexadecimal digits.
std::optional<char32_t> TakeNumberedEscape(std::string_view& text, std::string_view lead,
                                           size_t digits) {
  if (!text.starts_with(lead) || text.size() < lead.size() + digits) return std::nullopt;
  uint32_t number = 0;
  const char* const end = text.data() + lead.size() + digits;
  if (std::from_chars(end - digits, end, number, 16).ptr != end) return std::nullopt;
  text.remove_prefix(lead.size() + digits);
  return number;
}

}  // namespace

std::string_view AppendUnescaped(std::string_view text, PaddedBuffer& out) {
  constexpr std::string_view kLetters = "\"\\/nrt";
  constexpr std::string_view kMeanings = "\"\\/\n\r\t";
  std::string plain;
  for (std::string_view rest = text; !rest.empty();) {
    if (const size_t run = std::min(rest.find('\\'), rest.size()); run > 0) {
      plain += rest.substr(0, run);
      rest.remove_prefix(run);
    } else if (const std::optional<char32_t> byte = TakeNumberedEscape(rest, "\\x", 2)) {
      plain += static_cast<char>(*byte);
    } else if (const std::optional<char32_t> unit = TakeNumberedEscape(rest, "\\u", 4)) {
      const std::optional<char32_t> low =
          IsHighSurrogate(*unit) ? TakeNumberedEscape(rest, "\\u", 4) : std::nullopt;
      AppendUtf8(low && IsLowSurrogate(*low) ? JoinSurrogates(*unit, *low) : *unit, plain);
    } else {
      const size_t letter = rest.size() > 1 ? kLetters.find(rest[1]) : std::string_view::npos;
      plain += letter != std::string_view::npos ? kMeanings[letter] : '\\';
      rest.remove_prefix(letter != std::string_view::npos ? 2 : 1);
    }
  }
  const size_t start = out.size();
  out.Append(plain);
  if (!IsUtf8(out.view().substr(start))) {
    out.Truncate(start);
    out.Append(text);
  }
  return out.view().substr(start);
}

}  // namespace millrace
