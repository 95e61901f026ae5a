#include "core/formats/common/encoding.h"

#include <algorithm>
#include <span>
#include <utility>

#include "core/base/text/utf8.h"
#include "core/formats/common/binary/alignment.h"
#include "core/formats/common/format.h"

namespace millrace {
namespace {

using namespace std::string_view_literals;

struct Signature {
  std::string_view bytes;
  std::string_view refusal;
  Encoding::Kind kind = Encoding::Kind::kUtf8;
};

constexpr std::string_view kBzip2 = "compressed with bzip2; decompress it first";
constexpr Signature kCompressions[] = {
    {"\x1F\x8B", "compressed with gzip; decompress it, or read it as a file"},
    {"\x28\xB5\x2F\xFD", "compressed with zstd; decompress it, or read it as a file"},
    {"\xFD\x37\x7A\x58", "compressed with xz; decompress it first"},
    {"BZh11AY", kBzip2},
    {"BZh21AY", kBzip2},
    {"BZh31AY", kBzip2},
    {"BZh41AY", kBzip2},
    {"BZh51AY", kBzip2},
    {"BZh61AY", kBzip2},
    {"BZh71AY", kBzip2},
    {"BZh81AY", kBzip2},
    {"BZh91AY", kBzip2},
    {"\x04\x22\x4D\x18", "compressed with lz4; decompress it first"},
};

// A signature comes before any shorter one that starts it.
constexpr Signature kSignatures[] = {
    {"PK\x03\x04", "a zip archive or an Excel workbook; unpack it, or save the sheet as CSV"},
    {"\xD0\xCF\x11\xE0", "an old Excel workbook; save the sheet as CSV"},

    {"FEA1\0"sv, "a Feather file of version 1; write it as version 2"},
    {"\xFF\xFE\0\0"sv, "UTF-32; save it as UTF-8"},
    {"\0\0\xFE\xFF"sv, "UTF-32; save it as UTF-8"},
    {"\xFF\xFE", "", Encoding::Kind::kUtf16Little},
    {"\xFE\xFF", "", Encoding::Kind::kUtf16Big},
    {kByteOrderMark, ""},
};

// A feed of frames starts with a length that fits three bytes and is 4 short of a multiple of 8,
// and then a word that fits one: its kind. So did Arrow before 0.15, where that word is an offset.
// A line end rules both out, so that a short first line need not wait.
constexpr size_t kKindByte = 4;
bool MayStartFrame(std::string_view start) {
  const std::string_view length = start.substr(0, 3);
  for (size_t i = length.size(); i < std::min(start.size(), kSectionAlignment); ++i) {
    if ((start[i] == '\0') == (i == kKindByte)) return false;
  }
  return !length.empty() && static_cast<uint8_t>(length[0]) % kSectionAlignment == 4 &&
         length.find_first_of("\r\n") == std::string_view::npos;
}

}  // namespace

bool LooksCompressed(std::string_view start) {
  return std::ranges::any_of(kCompressions, [&](const Signature& signature) {
    return start.starts_with(signature.bytes);
  });
}

absl::StatusOr<std::optional<Encoding>> DetectEncoding(std::string_view start, bool ended) {
  for (const auto signatures : {std::span<const Signature>(kCompressions), {kSignatures}}) {
    for (const Signature& signature : signatures) {
      if (start.starts_with(signature.bytes)) {
        if (!signature.refusal.empty()) return Unsupported("the input is ", signature.refusal);
        return Encoding{signature.kind, signature.bytes.size()};
      }
      if (!ended && signature.bytes.starts_with(start)) return std::nullopt;
    }
  }
  for (const Format* format : Format::All()) {
    if (!format->binary) continue;
    for (const std::string_view signature : format->signatures) {
      if (start.starts_with(signature)) return Unsupported(format->Advice());
      if (!ended && signature.starts_with(start)) return std::nullopt;
    }
  }
  if (MayStartFrame(start)) {
    if (start.size() >= kSectionAlignment) {
      if (const Format* format = Format::DetectBinary(start)) return Unsupported(format->Advice());
      return Unsupported(
          "the input is an Arrow stream from before 0.15; write it again with a later version");
    }
    if (!ended) return std::nullopt;
  }
  // With no mark, two ASCII characters still show UTF-16 by their zero bytes.
  const std::string_view head = start.substr(0, 4);
  if (!ended && head.size() < 4 && (head.size() < 2 || head[0] == 0 || head[1] == 0))
    return std::nullopt;
  const auto zero_at = [&](size_t i) {
    return head[i] == 0 && head[i + 2] == 0 && head[1 - i] != 0 && head[3 - i] != 0;
  };
  if (head.size() == 4 && zero_at(1)) return Encoding{Encoding::Kind::kUtf16Little};
  if (head.size() == 4 && zero_at(0)) return Encoding{Encoding::Kind::kUtf16Big};
  return Encoding{};
}

absl::StatusOr<std::unique_ptr<Transcoder>> ChooseTranscoder(const Encoding& detected,
                                                             const std::string& encoding) {
  if (!encoding.empty() && detected.mark_bytes == 0) return Transcoder::Create(encoding);
  if (detected.kind == Encoding::Kind::kUtf8) return nullptr;
  return std::make_unique<Utf16Converter>(detected.kind == Encoding::Kind::kUtf16Big);
}

absl::StatusOr<std::optional<std::string>> StartAsUtf8(std::string_view start,
                                                       const std::string& encoding, bool ended) {
  MR_ASSIGN_OR_RETURN(const std::optional<Encoding> detected, DetectEncoding(start, ended));
  if (!detected) return std::nullopt;
  MR_ASSIGN_OR_RETURN(const auto transcoder, ChooseTranscoder(*detected, encoding));
  start.remove_prefix(detected->mark_bytes);
  return transcoder != nullptr ? transcoder->Convert(start, ended) : std::string(start);
}

std::string Utf16Converter::Convert(std::string_view bytes, bool ended) {
  std::string out;
  for (const char next : bytes) {
    const auto byte = static_cast<uint8_t>(next);
    if (const std::optional<uint8_t> first = std::exchange(first_byte_, std::nullopt)) {
      AppendUnit(big_endian_ ? (*first << 8) | byte : (byte << 8) | *first, out);
    } else {
      first_byte_ = byte;
    }
  }
  if (ended && (first_byte_ || high_surrogate_ != 0)) out += kInvalid;
  return out;
}

void Utf16Converter::AppendUnit(char32_t unit, std::string& out) {
  const char32_t high = std::exchange(high_surrogate_, IsHighSurrogate(unit) ? unit : 0);
  if ((high != 0) != IsLowSurrogate(unit)) out += kInvalid;
  if (IsLowSurrogate(unit)) {
    if (high != 0) AppendUtf8(JoinSurrogates(high, unit), out);
  } else if (!IsHighSurrogate(unit)) {
    AppendUtf8(unit, out);
  }
}

}  // namespace millrace
