// Times and numbers: each quick reader against its general one, and that against the C library.
// An input is a text, and after a line feed a pattern for it.

#include <cmath>
#include <cstdlib>
#include <utility>

#include "absl/strings/str_split.h"
#include "core/base/padded_buffer.h"
#include "core/base/text/number_text.h"
#include "core/base/text/plain_number.h"
#include "core/base/text/written_number.h"
#include "core/base/time/iso_time_reader.h"
#include "core/base/time/time_text.h"
#include "core/formats/common/date_number.h"
#include "core/formats/common/value_text.h"
#include "tests/fuzz/target.h"

namespace millrace::fuzz {
namespace {

// One reader takes both texts, since it remembers the minute of the one before.
void CompareTimeReaders(std::initializer_list<std::string_view> texts) {
  IsoTimeReader reader;
  for (const std::string_view text : texts) {
    const PaddedBuffer padded(text);
    double quick = 0;
    if (const char* end = reader.Read(padded.data(), quick))
      Expect(ParseTime({padded.data(), end}) == quick);
  }
}

void CompareNumberReaders(std::string_view text) {
  const PaddedBuffer padded(text);
  double quick = 0;
  if (const char* end = ReadPlainNumber(padded.data(), '.', quick))
    Expect(ParseNumber({padded.data(), end}) == quick);
  DecimalNumber digits;
  if (const char* end = ReadPlainDigits(padded.data(), '.', digits)) {
    for (const DateUnit unit : {DateUnit::kAuto, DateUnit::kSeconds, DateUnit::kNanoseconds}) {
      Expect(ReadValue({padded.data(), end}, {.type = Type::kDate, .unit = unit}, '.') ==
             DateFromDigits(digits, unit));
    }
  }
  if (WrittenNumber written; written.Read(text))
    Expect(ParseNumber(written.Plain()) == written.ToDouble());
  if (const std::optional<double> number = ParseNumber(text)) {
    Expect(*number == std::strtod(padded.data(), nullptr));
    Expect(ReadValue(text, {}, '.') == number);
  }
}

void RunTimes(std::string_view input) {
  const std::pair<std::string_view, std::string_view> lines =
      absl::StrSplit(input, absl::MaxSplits('\n', 1));
  const auto [text, pattern] = lines;
  CompareTimeReaders({text, pattern});
  CompareNumberReaders(text);
  Expect(std::isfinite(ParseTime(text).value_or(0)));
  Expect(!IsMissing(ParseDuration(text).value_or(0)));
  if (CheckTimePattern(pattern).ok()) Expect(std::isfinite(ParseTime(text, pattern).value_or(0)));
  for (const Type type : {Type::kNumber, Type::kDate, Type::kBool}) {
    for (const char decimal : {kAuto, kEitherMark, kLikelyPoint, '.', ','}) {
      if (!ReadValue(text, {.type = type}, decimal))
        Expect(!WhyUnreadable(text, {.type = type}, decimal).empty());
    }
  }
  if (const auto integer = ReadInteger(text, {.type = Type::kInteger}, '.');
      integer && integer->present())
    Expect(ReadValue(text, {}, '.') == static_cast<double>(integer->value));
}

Seeds TimesSeeds() {
  return {"2031-03-04T10:00:00.123Z\n2031-03-04T10:00:59+05:30",
          "2031/03/04 10:00",
          "04/Mar/2031:10:00:00 -0700\n%d/%b/%Y:%H:%M:%S %z",
          "Tue, 04 Mar 2031 10:00:00 GMT",
          "March 4, 2031 10:00 PM\n%B %e, %Y %I:%M %p",
          "03/04/31 1.5\n%m/%d/%y %S.%f",
          "250ms",
          "-1234567.12345678e-3",
          "1.234,5",
          "(US$ 12,34,567.50)",
          "1 234,- €",
          "1769853600123456789",
          "2031-03-04_10-15-30 +0100 CET m=+0.5\n%F"};
}

}  // namespace

Target TimesTarget() { return {TimesSeeds, RunTimes}; }

}  // namespace millrace::fuzz
