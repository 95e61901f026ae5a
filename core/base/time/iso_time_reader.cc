#include "core/base/time/iso_time_reader.h"

#include <optional>

#include "core/base/text/number_text.h"
#include "core/base/time/calendar.h"
#include "core/base/time/time_text.h"

namespace millrace {
namespace {

bool HasTwoDigits(const char* p) { return IsDigit(p[0]) && IsDigit(p[1]); }
int TwoDigits(const char* p) { return ((p[0] - '0') * 10) + (p[1] - '0'); }

}  // namespace

const char* IsoTimeReader::Read(const char* p, double& out) {
  constexpr size_t kMinuteLength = 16;
  if (LoadWord(p) != date_bytes_ || LoadWord(p + 8) != minute_bytes_) {
    if (p[4] != '-' || p[7] != '-' || p[13] != ':' || !IsDigit(p[0]) || !HasTwoDigits(p + 8) ||
        !HasTwoDigits(p + 11) || !HasTwoDigits(p + 14) || TwoDigits(p + 11) > 23 ||
        (p[10] != 'T' && p[10] != ' ')) {
      return nullptr;
    }
    const std::optional<double> minute = ParseTime({p, kMinuteLength});
    if (!minute) return nullptr;
    date_bytes_ = LoadWord(p);
    minute_bytes_ = LoadWord(p + 8);
    minute_ = *minute;
  }
  p += kMinuteLength;
  if (*p != ':' || !HasTwoDigits(p + 1) || TwoDigits(p + 1) > 59) return nullptr;
  int seconds = TwoDigits(p + 1);
  p += 3;

  double fraction_ms = 0;
  if (*p == '.') {
    uint64_t digits = 0;
    const char* end = AppendDigits(++p, digits);
    const auto count = static_cast<size_t>(end - p);
    if (count == 0 || count > 15) return nullptr;
    const auto value = static_cast<double>(static_cast<int64_t>(digits));
    fraction_ms = count <= 3 ? value * kExactPowers[3 - count] : value / kExactPowers[count - 3];
    p = end;
  }

  if (*p == 'Z') {
    ++p;
  } else if (*p == '+' || *p == '-') {
    if (!HasTwoDigits(p + 1) || p[3] != ':' || !HasTwoDigits(p + 4) || TwoDigits(p + 1) > 23 ||
        TwoDigits(p + 4) > 59) {
      return nullptr;
    }
    seconds += (*p == '+' ? -60 : 60) * ((TwoDigits(p + 1) * 60) + TwoDigits(p + 4));
    p += 6;
  }
  out = AddFraction(minute_ + (seconds * kSecondMs), fraction_ms);
  return p;
}

}  // namespace millrace
