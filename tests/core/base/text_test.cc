#include <gtest/gtest.h>

#include <cstdlib>

#include "absl/time/time.h"
#include "core/base/json.h"
#include "core/base/padded_buffer.h"
#include "core/base/text/number_text.h"
#include "core/base/text/plain_number.h"
#include "core/base/time/iso_time_reader.h"
#include "core/base/time/time_text.h"
#include "tests/support/random.h"

namespace millrace {
namespace {

TEST(Json, SetChangesTheDuplicateThatIsRead) {
  Json object = *Json::Parse(R"({"a":1,"a":2})");
  object.Set("a", 3);
  EXPECT_EQ(object["a"].number(), 3);
}

TEST(Json, KeepsEveryDigitOfAnInteger) {
  constexpr std::string_view kText =
      "[0,-0,9007199254740993,-9223372036854775808,10000000000000000001,"
      "170141183460469231731687303715884105727,-170141183460469231731687303715884105728]";
  const Json parsed = *Json::Parse(kText);
  EXPECT_EQ(parsed.Write(), kText);
  EXPECT_TRUE(parsed.items()[2].integer() == 9'007'199'254'740'993);
  EXPECT_FALSE(Json::Parse(Json(1e16).Write())->integer());
  EXPECT_EQ(Json(UINT64_MAX).Write(), "18446744073709551615");
  for (const char* text :
       {"1.0", "1e3", "true", "\"1\"", "170141183460469231731687303715884105728"})
    EXPECT_FALSE(Json::Parse(text)->integer()) << text;
}

TEST(Json, AFaultHasItsLineAndColumn) {
  constexpr std::pair<std::string_view, std::string_view> kFaults[] = {
      {"", "line 1, column 1"},
      {"{\"é\": 1\n\n  \"b\": 2}", "line 3, column 3"},
      {"{\"é\": [1],\n}", "line 2, column 1"},
      {"{\"é\": tru}", "line 1, column 7"},
      {"{}\n }", "line 2, column 2"},
      {"[\n\"a\xE9\"]", "line 2, column 3"}};
  for (const auto& [text, place] : kFaults)
    EXPECT_TRUE(Json::Parse(text).status().message().ends_with(place)) << text;
}

TEST(NumberText, AnIntegerIsASignAndDigits) {
  EXPECT_TRUE(ParseInteger("+007") == 7);
  for (const char* text : {"", "-", "+-1", " 1", "1.", "340282366920938463463374607431768211457"})
    EXPECT_FALSE(ParseInteger(text)) << text;
}

TEST(NumberText, RoundsAsStrtodDoes) {
  Random random(1);
  int quick = 0;
  for (int trial = 0; trial < 200'000; ++trial) {
    std::string text = random.Pick({"", "", "-"}) +
                       random.Of("0123456789", 1 + random.Below(random.OneIn(2) ? 9 : 21));
    if (random.OneIn(2)) text += "." + random.Of("0123456789", 1 + random.Below(12));
    const int shift = random.OneIn(4) ? 3 - (3 * static_cast<int>(random.Below(4))) : 0;
    const double expected = std::strtod(absl::StrCat(text, "e", shift).c_str(), nullptr);
    ASSERT_EQ(ParseNumber(text, shift), expected) << text;

    const PaddedBuffer padded(text + ",1234567");
    double value = 0;
    if (const char* end = ReadPlainNumber(padded.data(), '.', value); end && shift == 0) {
      ++quick;
      ASSERT_EQ(end - padded.data(), text.size()) << text;
      ASSERT_EQ(std::bit_cast<uint64_t>(value), std::bit_cast<uint64_t>(expected)) << text;
    }
  }
  EXPECT_GT(quick, 80'000);
}

TEST(NumberText, TheQuickPathTakesEveryShapeOfFifteenDigits) {
  constexpr std::string_view kDigits = "987654321098765";
  for (size_t count = 1; count <= kDigits.size(); ++count) {
    for (size_t whole = 1; whole <= count; ++whole) {
      std::string text(kDigits.substr(0, count));
      if (whole < count) text.insert(whole, ".");
      const PaddedBuffer padded(text + "}12.5");
      double value = 0;
      ASSERT_EQ(ReadPlainNumber(padded.data(), '.', value), padded.data() + text.size()) << text;
      ASSERT_EQ(value, std::strtod(text.c_str(), nullptr)) << text;
    }
  }
}

TEST(NumberText, TheQuickPathTakesOnlyJson) {
  for (const char* text : {"01", "-01", "00.5", "012345678901", "1.", "12345678.", ".5", "-", "+1",
                           "1e5", "1.5E2", "123456789e1"}) {
    double value = 0;
    EXPECT_EQ(ReadPlainNumber(PaddedBuffer(text).data(), '.', value), nullptr) << text;
  }
}

TEST(TimeText, ReadsWhatAbseilWrites) {
  Random random(2);
  for (int trial = 0; trial < 20'000; ++trial) {
    const int64_t seconds = static_cast<int64_t>(random.Below(8'000'000'000)) - 3'000'000'000;
    const absl::TimeZone zone =
        absl::FixedTimeZone((static_cast<int>(random.Below(97)) - 48) * 900);
    const std::string format =
        random.Pick({"%Y-%m-%dT%H:%M:%S%Ez", "%Y/%m/%d %H:%M:%E3S %z", "%d/%b/%Y:%H:%M:%S %z",
                     "%a, %d %b %Y %H:%M:%S %z", "%B %e, %Y %I:%M:%S %p %Ez"});
    const std::string text = absl::FormatTime(format, absl::FromUnixSeconds(seconds), zone);
    ASSERT_EQ(ParseTime(text), static_cast<double>(seconds * 1000)) << text;
  }
}

TEST(TimeText, TheQuickPathAgreesOnMutatedTimes) {
  Random random(3);
  IsoTimeReader reader;
  int quick = 0;
  for (int trial = 0; trial < 100'000; ++trial) {
    std::string text = "2032-02-29T23:59:58" + random.Pick({"", ".5", ".123", ".123456789"}) +
                       random.Pick({"", "Z", "-05:30"});
    for (size_t count = random.Below(3); count > 0; --count)
      random.Mutate(text, "0123456789:-+. TZ");
    const PaddedBuffer padded(text);
    double time = 0;
    if (reader.Read(padded.data(), time) != padded.data() + text.size()) continue;
    ++quick;
    ASSERT_EQ(ParseTime(text), time) << text;
  }
  EXPECT_GT(quick, 30'000);
}

}  // namespace
}  // namespace millrace
