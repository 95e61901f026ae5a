// What the first bytes of an input say about the rest.

#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "core/base/status.h"
#include "core/formats/common/transcoder.h"

namespace millrace {

struct Encoding {
  enum class Kind : uint8_t { kUtf8, kUtf16Little, kUtf16Big };

  Kind kind = Kind::kUtf8;
  size_t mark_bytes = 0;  // Of the byte-order mark.
};

// Nothing while more bytes could change the answer, unless the input has `ended`.
// Returns Unsupported, by name, for what is plainly not text.
absl::StatusOr<std::optional<Encoding>> DetectEncoding(std::string_view start, bool ended);

// What converts an input that starts as `detected` says, given the option `encoding`, which a
// byte-order mark overrides. Null for UTF-8.
absl::StatusOr<std::unique_ptr<Transcoder>> ChooseTranscoder(const Encoding& detected,
                                                             const std::string& encoding);

// The start of an input as a TextSplitter will see it: UTF-8, with no byte-order mark. Gives
// nothing, or fails, as DetectEncoding() does.
absl::StatusOr<std::optional<std::string>> StartAsUtf8(std::string_view start,
                                                       const std::string& encoding, bool ended);

// Whether it is in a compressed format that DetectEncoding() knows.
bool LooksCompressed(std::string_view start);

// UTF-16 shows itself, so it is read with no help from the host.
class Utf16Converter final : public Transcoder {
 public:
  explicit Utf16Converter(bool big_endian) : big_endian_(big_endian) {}

  std::string Convert(std::string_view bytes, bool ended) override;

 private:
  void AppendUnit(char32_t unit, std::string& out);

  bool big_endian_;
  std::optional<uint8_t> first_byte_;
  char32_t high_surrogate_ = 0;
};

}  // namespace millrace
