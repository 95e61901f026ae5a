// Long runs of regular lines, which are read in blocks, with odd ones among them.

#include <gtest/gtest.h>

#include <array>
#include <functional>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "tests/support/decoding.h"
#include "tests/support/random.h"

namespace millrace {
namespace {

constexpr int kRegularLines = 1500;
constexpr std::string_view kColumnsOfBlocks =
    R"("columns": {"at": "date", "epoch": "date", "n": "number", "id": "integer", "word": "category",
       "label": "category", "note": "text", "absent": "number"}})";
constexpr std::string_view kFieldsOfBlocks[] = {"at",   "epoch", "n",    "id",
                                                "word", "label", "note", "other"};

std::string SomeDigits(Random& random, size_t most) {
  std::string digits(1 + random.Below(most), '0');
  for (char& digit : digits) digit = static_cast<char>('0' + random.Below(10));
  return digits;
}

// The fields of a line. Each is odd once in `rarity` times.
std::vector<std::string> FieldsOfLine(Random& random, int line, size_t rarity, bool is_signed) {
  const auto odd_number = [&] {
    return absl::StrCat(
        random.Pick({"", "-", "", "0"}), SomeDigits(random, 18),
        random.OneIn(2) ? "." + SomeDigits(random, 15) : random.Pick({"", "", ".", "e2", "x"}));
  };
  const auto either = [&](const std::string& usual, const std::function<std::string()>& odd) {
    return random.OneIn(rarity) ? odd() : usual;
  };
  const auto odd_text = [&] {
    return random.Pick(
        {"", " a", "é\\n", "=1", "a\tb", "a\\q", "of more than thirty-two bytes, by some"});
  };
  const std::string sign = is_signed && random.OneIn(2) ? "-" : "";
  const std::string minute = absl::StrFormat("2031-03-04T10:%02d:", line / 100);
  return {minute + either(absl::StrFormat("%02d.%03dZ", random.Below(60), random.Below(1000)),
                          [&] {
                            return random.Pick({"07", "07Z", "60.000Z", "07.1Z", "07.1234",
                                                "07.123+01:00", "0x.123Z"});
                          }),
          either(absl::StrCat(1'790'000'000'000 + line), [&] { return SomeDigits(random, 19); }),
          either(absl::StrCat(sign, random.Below(2000), random.OneIn(5) ? "" : ".25"), odd_number),
          either(absl::StrCat(sign, random.Below(100'000)), odd_number),
          either(std::string(1 + random.Below(8), 'w'), odd_text),
          either(std::string(1 + random.Below(40), 'l'), odd_text),
          either(absl::StrCat("note ", line), odd_text),
          either("unwanted", odd_text)};
}

void ExpectEveryWayAgrees(std::string_view format, std::string_view input, size_t rarity) {
  const Json options =
      Json::Parse(absl::StrCat(R"({"format": ")", format, "\", ", kColumnsOfBlocks)).value();
  const Decoded in_blocks = Decode(options, input, {});
  ASSERT_TRUE(in_blocks.fault.ok()) << in_blocks.fault;
  EXPECT_GT(in_blocks.rows.size(), kRegularLines / 4);
  if (rarity > 100) EXPECT_LT(in_blocks.unfamiliar_records, kRegularLines / 10);
  for (const Way& way : {Way{.general_only = true}, {.longest_push = 50}, {.longest_push = 5000}})
    EXPECT_TRUE(in_blocks.AgreesWith(Decode(options, input, way)));
}

TEST(LineBlocks, GiveWhatTheGeneralPathDoesForJson) {
  for (int seed = 0; seed < 12; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const size_t rarity = std::array{10, 60, 600}[seed % 3];
    std::string input;
    for (int line = 0; line < kRegularLines; ++line) {
      std::vector<std::string> members = FieldsOfLine(random, line, rarity, seed % 2 == 0);
      for (size_t i = 0; i < members.size(); ++i) {
        const bool is_bare = i >= 1 && i <= 3 && seed % 4 != 3;
        const std::string value =
            random.OneIn(rarity) ? "null"
                                 : absl::StrFormat("%1$s%2$s%1$s", is_bare ? "" : "\"", members[i]);
        members[i] = absl::StrCat("\"", kFieldsOfBlocks[i], "\":", value);
      }
      if (seed >= 6 && random.OneIn(3)) std::swap(members[2], members[4 + random.Below(2)]);
      std::string text = absl::StrCat("{", absl::StrJoin(members, ","), "}");
      if (random.OneIn(rarity)) random.Mutate(text, "{}\",:\\ 09.-e\r\n\xFF");
      absl::StrAppend(&input, text, "\n");
    }
    ExpectEveryWayAgrees("ndjson", input, rarity);
  }
}

// Half of the seeds give the keys in any order, which no layout fits.
TEST(LineBlocks, GiveWhatTheGeneralPathDoesForArraysObjectsAndKeysInAnyOrder) {
  const Json options = Json::Parse(R"({"format": "ndjson", "columns": {"n": "number", "t": "date",
      "id": "integer", "ok": "bool", "user.name": "category", "user.place.x": "number",
      "user.e": "number", "a key of many letters": "text"}})")
                           .value();
  for (int seed = 0; seed < 24; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const size_t rarity = std::array{20, 100, 1000}[seed % 3];
    const auto gap = [&] {
      return random.OneIn(rarity)
                 ? random.Pick({"\t", "                  "})
                 : std::string(seed % 4 == 1 ? random.Below(3) : seed % 4 / 2, ' ');
    };
    const auto usually = [&](const std::string& usual) {
      if (!random.OneIn(rarity)) return usual;
      return random.Pick({"null", "{}", "[]", "[ ]", "[1 ,2]", "[1,]", "[[1],{}]", "01", "-", "1.",
                          "-0.5e3", "1.5.2", "true", "\"\"", "\"7\"", R"("\u00e9\"")", "nul",
                          R"("{\"name\":1}")", "12345678901234567.5"});
    };
    const auto object = [&](std::vector<std::pair<std::string, std::string>> members) {
      if (random.OneIn(rarity)) members.push_back(members[random.Below(members.size())]);
      if (seed % 2 == 1) {
        for (size_t i = 1; i < members.size(); ++i)
          std::swap(members[i], members[random.Below(i + 1)]);
        members.resize(1 + random.Below(members.size()));
      }
      const auto write = [&](std::string* out, const auto& member) {
        absl::StrAppend(out, gap(), "\"", member.first, "\":", gap(), usually(member.second));
      };
      return absl::StrCat("{", absl::StrJoin(members, ",", write), gap(), "}");
    };
    const auto array = [&](const std::string& element) {
      std::vector<std::string> elements(random.Below(5));
      for (std::string& each : elements) each = usually(element);
      return absl::StrCat("[", absl::StrJoin(elements, "," + gap()), "]");
    };

    std::string input;
    for (int line = 0; line < kRegularLines; ++line) {
      const std::string number = absl::StrCat(random.Pick({"", "-"}), random.Below(500), ".5");
      std::string text =
          object({{"n", number},
                  {"tags", array("\"tag\"")},
                  {"t", seed % 8 < 4 ? "\"2031-03-04T10:00:07Z\"" : "1790000000123"},
                  {"user", object({{"name", absl::StrCat("\"u", random.Below(9), "\"")},
                                   {"place", object({{"x", number}, {"y", number}})},
                                   {random.OneIn(rarity) ? "e" : "f", "1"}})},
                  {"id", absl::StrCat(line)},
                  {"sizes", array(random.Pick({"7", "0.25"}))},
                  {"ok", random.Pick({"true", "false"})},
                  {"user.e", "2"},
                  {"a key of many letters", "\"text\""}});
      if (random.OneIn(rarity)) random.Mutate(text, "{}[]\",:\\ 09.-e\r\n\xFF");
      absl::StrAppend(&input, text, seed % 8 == 7 ? "\r\n" : "\n");
    }
    const Decoded in_blocks = Decode(options, input, {});
    EXPECT_GT(in_blocks.rows.size(), kRegularLines / 4);
    for (const Way& way : {Way{.general_only = true}, {.longest_push = 5000}})
      EXPECT_TRUE(in_blocks.AgreesWith(Decode(options, input, way)));
  }
}

TEST(LineBlocks, GiveWhatTheGeneralPathDoesForCsv) {
  for (int seed = 0; seed < 12; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const size_t rarity = std::array{10, 60, 600}[seed % 3];
    const std::string header = absl::StrJoin(kFieldsOfBlocks, ",") + ",absent";
    std::string input = header + "\n";
    for (int line = 0; line < kRegularLines; ++line) {
      std::vector<std::string> fields = FieldsOfLine(random, line, rarity, seed % 2 == 0);
      fields.emplace_back(seed % 2 == 0 ? "" : "1");
      for (std::string& field : fields) {
        if ((seed % 4 == 3) != random.OneIn(rarity)) field = absl::StrCat("\"", field, "\"");
      }
      if (random.OneIn(rarity))
        fields[6] = random.Pick({"\"two\nlines, and\n1,2,3\"", R"("a ""b""")", "a,b"});
      std::string end = seed >= 6 ? "\r\n" : "\n";
      if (random.OneIn(rarity)) end = random.Pick({"\r", "\r\n", "\n\n", "\n# note\n"});
      absl::StrAppend(&input, random.OneIn(10 * rarity) ? header : absl::StrJoin(fields, ","), end);
    }
    ExpectEveryWayAgrees("csv", input, rarity);
  }
}

}  // namespace
}  // namespace millrace
