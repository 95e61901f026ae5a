#include <gtest/gtest.h>
#include <simdjson.h>

#include <algorithm>
#include <vector>

#include "core/base/padded_buffer.h"
#include "core/base/simd/byte_kernels.h"
#include "core/base/simd/byte_probe.h"
#include "core/base/simd/number_kernels.h"
#include "tests/support/every_target.h"
#include "tests/support/random.h"

namespace millrace {
namespace {

TEST(ByteProbe, ClassesEveryByteAtEveryPlace) {
  for (int byte = 0; byte < 256; ++byte) {
    const uint32_t is_stop = byte < ' ' || byte == '"' || byte == '\\';
    const uint32_t is_not_digit = byte < '0' || byte > '9';
    for (int place = 0; place < ByteProbe::kBytes; ++place) {
      std::string text(ByteProbe::kBytes, '7');
      text[place] = static_cast<char>(byte);
      ASSERT_EQ(ByteProbe(text.data()).StringStops(), is_stop << place) << byte;
      ASSERT_EQ(ByteProbe(text.data()).NonDigits(), is_not_digit << place) << byte;
    }
  }
}

TEST(ByteKernels, AgreeWithPlainSearches) {
  OnEveryTarget([] {
    Random random(1);
    for (int trial = 0; trial < 3000; ++trial) {
      std::string text(random.Below(300), 'x');
      for (size_t count = random.Below(5); count > 0; --count) random.Mutate(text, "\r\n\"\\");
      const PaddedBuffer padded(text + "\"\r");  // What follows the end must not be found.
      const char* begin = padded.data();
      const char* end = begin + text.size();

      EXPECT_EQ(FindEither(begin, end, '"', '\r') - begin,
                std::min(text.find_first_of("\"\r"), text.size()));
      const size_t last = text.find_last_of("\"\r");
      EXPECT_EQ(FindLastEither(begin, end, '"', '\r'),
                last == std::string::npos ? nullptr : begin + last);
      EXPECT_EQ(FindStringStop(begin) - begin, std::min(text.find_first_not_of('x'), text.size()));
      size_t line_ends = 0;
      for (size_t i = 0; i < text.size(); ++i)
        line_ends += text[i] == '\r' || (text[i] == '\n' && (i == 0 || text[i - 1] != '\r'));
      EXPECT_EQ(CountLineEnds(begin, end), line_ends);
    }
  });
}

TEST(ByteKernels, JudgeUtf8AsSimdjsonDoes) {
  OnEveryTarget([] {
    Random random(2);
    for (int trial = 0; trial < 20'000; ++trial) {
      std::string text(random.Below(300), 'x');
      text += random.Pick({"", "é", "€", "😀", "\uD7FF", "\U0010FFFF"});
      text +=
          random.Of("\x80\x8F\x90\x9F\xA0\xBF\xC1\xC2\xE0\xED\xEF\xF0\xF4\xF5", random.Below(5));
      text.append(random.Below(2) * 80, 'y');
      const PaddedBuffer padded(text + "\x80\x80");
      ASSERT_EQ(IsUtf8(padded.view().substr(0, text.size())), simdjson::validate_utf8(text))
          << trial;
    }
  });
}

TEST(ByteKernels, FindTheFaultThatSimdjsonDoesInLongMixedText) {
  OnEveryTarget([] {
    Random random(4);
    for (int trial = 0; trial < 3000; ++trial) {
      std::string text;
      const size_t sparseness = 1 + random.Below(200);
      for (const size_t size = random.Below(3000); text.size() < size;) {
        text += random.OneIn(sparseness)
                    ? random.Pick({"é", "\u0800", "€", "\uD7FF", "😀", "\U0010FFFF"})
                    : std::string("x");
      }
      while (random.OneIn(2))
        random.Mutate(text, "x\x80\x8F\x90\x9F\xA0\xBF\xC1\xC2\xE0\xED\xF0\xF4\xF5");
      const PaddedBuffer padded(text + "\x80\x80\x80");
      const size_t found =
          FindInvalidUtf8(padded.data(), padded.data() + text.size()) - padded.data();
      ASSERT_EQ(found == text.size(), simdjson::validate_utf8(text)) << trial;
      ASSERT_TRUE(simdjson::validate_utf8(text.data(), found)) << trial;
      for (size_t end = found + 1; end <= std::min(found + 4, text.size()); ++end)
        ASSERT_FALSE(simdjson::validate_utf8(text.data() + found, end - found)) << trial;
    }
  });
}

TEST(NumberKernels, AgreeWithPlainLoopsToTheBit) {
  OnEveryTarget([] {
    Random random(3);
    for (int trial = 0; trial < 300; ++trial) {
      std::vector<double> values(random.Below(kBatchRows + 1));
      for (double& value : values)
        value = random.OneIn(9) ? kMissing : (random.Fraction() - 0.5) * 1e6;
      const size_t sparseness = random.OneIn(2) ? 3 : 500;
      const Mask rows =
          Mask::Where(values.size(), [&](size_t) { return !random.OneIn(sparseness); });

      Bounds bounds;
      SumLanes expected{};
      rows.ForEach([&](size_t row) {
        bounds.Include(values[row]);
        if (!IsMissing(values[row])) expected[row % kSumLanes] += values[row];
      });
      SumLanes lanes{};
      AddToLanes(values, rows & Present(values), lanes);
      EXPECT_EQ(lanes, expected);
      EXPECT_EQ(FindBounds(values, rows).min, bounds.min);
      EXPECT_EQ(FindBounds(values, rows).max, bounds.max);
      EXPECT_EQ(Compare(Comparison::kLessOrEqual, values, bounds.min),
                Mask::Where(values.size(), [&](size_t row) { return values[row] <= bounds.min; }));
    }
  });
}

}  // namespace
}  // namespace millrace
