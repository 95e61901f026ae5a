// What the first bytes of an input say about the rest.

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "core/base/status.h"

namespace millrace {

struct Encoding {
  enum class Kind : uint8_t { kUtf8, kUtf16Little, kUtf16Big };

  Kind kind = Kind::kUtf8;
  size_t mark_bytes = 0;  // Of the byte-order mark.
};

// Nothing while more bytes could change the answer, unless the input has `ended`.
// Returns Unsupported, by name, for what is plainly not text.
absl::StatusOr<std::optional<Encoding>> DetectEncoding(std::string_view start, bool ended);

// Whether it is in a compressed format that DetectEncoding() knows.
bool LooksCompressed(std::string_view start);

// Converts UTF-16, cut anywhere, to UTF-8. A lone surrogate becomes a byte that
// is not UTF-8, and so spoils just its own line.
class Utf16Converter {
 public:
  explicit Utf16Converter(bool big_endian) : big_endian_(big_endian) {}

  std::string Convert(std::string_view bytes);

  // What stands for a character left unfinished, if there is one.
  std::string_view Finish() const { return first_byte_ || high_surrogate_ != 0 ? kInvalid : ""; }

 private:
  static constexpr std::string_view kInvalid = "\xFF";

  void AppendUnit(char32_t unit, std::string& out);

  bool big_endian_;
  std::optional<uint8_t> first_byte_;
  char32_t high_surrogate_ = 0;
};

}  // namespace millrace
