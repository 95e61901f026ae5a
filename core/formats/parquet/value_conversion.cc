#include "core/formats/parquet/value_conversion.h"

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "core/base/simd/byte_kernels.h"
#include "core/base/text/number_text.h"

namespace millrace::parquet {
namespace {

void AppendInt96(std::string_view value, PaddedBuffer& out) {
  constexpr int64_t kJulianDayOf1970 = 2'440'588;
  constexpr uint64_t kDayMicroseconds = 86'400'000'000;
  // Writers let the far future wrap, and so must this.
  const auto days =
      static_cast<uint64_t>(LoadAs<int32_t>(&value[sizeof(int64_t)]) - kJulianDayOf1970);
  const uint64_t time = (days * kDayMicroseconds) + (LoadAs<int64_t>(value.data()) / 1000);
  out.Append({reinterpret_cast<const char*>(&time), sizeof(time)});
}

absl::Status AppendLittleEndian(std::string_view value, size_t width, PaddedBuffer& out) {
  const char sign = !value.empty() && static_cast<int8_t>(value.front()) < 0 ? '\xFF' : '\0';
  while (value.size() > width && value[0] == sign && static_cast<int8_t>(value[1] ^ sign) >= 0)
    value.remove_prefix(1);
  if (value.size() > width) return BadInput("a decimal has more digits than its type");
  char* const room = out.Reserve(width);
  std::fill(std::ranges::reverse_copy(value, room).out, room + width, sign);
  out.Commit(width);
  return absl::OkStatus();
}

// Older writers do not say that their strings are text.
void AppendBinary(std::string_view value, PaddedBuffer& out) {
  if (IsUtf8(value)) return out.Append(value);
  for (const char byte : value) {
    const bool is_plain = byte >= ' ' && byte <= '~' && byte != '\\';
    out.Append(
        is_plain ? std::string(1, byte)
                 : absl::StrCat("\\x", absl::AsciiStrToUpper(absl::BytesToHexString({&byte, 1}))));
  }
}

void AppendUuid(std::string_view value, PaddedBuffer& out) {
  std::string text = absl::BytesToHexString(value);
  for (const size_t dash : {20, 16, 12, 8}) text.insert(dash, "-");
  out.Append(text);
}

absl::Status AppendTimeOfDay(std::string_view value, size_t scale, PaddedBuffer& out) {
  constexpr uint64_t kDaySeconds = 86'400;
  const uint64_t time = LoadWord(value.data()) & LowBytes(value.size());
  const uint64_t seconds = time / kIntegerPowers[scale];
  if (seconds > kDaySeconds) return BadInput("a time of day is outside the day");
  const auto two_digits = [](uint64_t number) { return absl::StrCat(number / 10, number % 10); };
  std::string fraction = absl::StrCat(kIntegerPowers[scale] + (time % kIntegerPowers[scale]));
  fraction.front() = '.';
  fraction.erase(fraction.find_last_not_of("0.") + 1);
  out.Append(absl::StrCat(two_digits(seconds / 3600), ":", two_digits(seconds / 60 % 60), ":",
                          two_digits(seconds % 60), fraction));
  return absl::OkStatus();
}

}  // namespace

absl::Status AppendConverted(const Leaf& leaf, const Storage& storage, std::string_view value,
                             PaddedBuffer& out) {
  switch (leaf.conversion) {
    case Leaf::Conversion::kNone: out.Append(value); break;
    case Leaf::Conversion::kInt96: AppendInt96(value, out); break;
    case Leaf::Conversion::kBinary: AppendBinary(value, out); break;
    case Leaf::Conversion::kUuid: AppendUuid(value, out); break;
    case Leaf::Conversion::kBigEndian: return AppendLittleEndian(value, storage.width, out);
    case Leaf::Conversion::kTimeOfDay: return AppendTimeOfDay(value, leaf.scale, out);
  }
  return absl::OkStatus();
}

}  // namespace millrace::parquet
