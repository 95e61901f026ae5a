#include "native/base/terminal_text.h"

#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <cstdlib>

#include "core/formats/common/output/text_encoder.h"
#include "core/formats/csv/csv_encoder.h"
#include "tests/support/random.h"

namespace millrace {
namespace {

TEST(ValueFormat, NumbersReadBackTheSame) {
  Random random(1);
  for (int trial = 0; trial < 50'000; ++trial) {
    const double number = random.OneIn(2)
                              ? std::bit_cast<double>(random.Bits())
                              : random.Fraction() * std::pow(10, random.Below(30)) / 1e7;
    if (!std::isnan(number)) ASSERT_EQ(std::strtod(FormatNumber(number).c_str(), nullptr), number);
  }
  EXPECT_EQ(FormatNumber(1790000000000), "1790000000000");
}

TEST(ValueFormat, Dates) {
  EXPECT_EQ(FormatDate(-0.5), "1969-12-31T23:59:59.9995Z");
  EXPECT_EQ(FormatDate(1e30), "1e+30");
}

TEST(ValueFormat, TextStaysText) {
  EXPECT_EQ(ForTerminal("a\n\x1B\xFF"), "a\\n\\u001b\uFFFD");
  EXPECT_EQ(DisplayWidth("e\u0301東"), 3);
  EXPECT_EQ(DisplayWidth("\u0E01\u0E34"), 1);  // A Thai letter and its vowel mark.
  EXPECT_EQ(DisplayWidth("\u2705"), 2);        // An emoji outside the main blocks.
  EXPECT_EQ(ToInertCsvField(" =A1"), "' =A1");
  EXPECT_EQ(ToInertCsvField("-5"), "-5");
  EXPECT_EQ(ToInertCsvField("x;=A1"), "\"x;=A1\"");
}

}  // namespace
}  // namespace millrace
