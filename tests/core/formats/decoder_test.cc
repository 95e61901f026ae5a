#include <gtest/gtest.h>
#include <simdjson.h>

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "core/formats/json/keyed_reader.h"
#include "tests/support/decoding.h"
#include "tests/support/random.h"

namespace millrace {
namespace {

Decoded DecodeText(std::string_view options, std::string_view input, const Way& way = {}) {
  Decoded decoded = Decode(Json::Parse(options).value(), input, way);
  EXPECT_TRUE(decoded.fault.ok());
  return decoded;
}

// Returns what the quick paths gave, having compared it with the general path and with other cuts.
Decoded DecodeEveryWay(std::string_view options, std::string_view input) {
  Decoded quick = DecodeText(options, input);
  for (const Way& way : {Way{.general_only = true}, {.longest_push = 7}, {.longest_push = 300}})
    EXPECT_TRUE(quick.AgreesWith(DecodeText(options, input, way)));
  return quick;
}

constexpr std::string_view kJsonColumns =
    R"("columns": {"t": "date", "n": "number", "a.p": "number", "a.s": "category",
    "x": "text", "ok": "bool", "l[1]": "number", "m.k": "category"}})";

std::string MutatedJsonLines(Random& random, int count) {
  std::string input;
  for (int i = 0; i < count; ++i) {
    const std::string number = random.Pick(
        {"0", "7", "-12.5", "1790000000123", "12345678", "0.12345678", "1e3", "null", "\"3\""});
    const std::string text =
        random.Pick({R"("a")", R"("")", R"("é\u00e9\n")", R"("seventeen bytes !")", "12", "null"});
    const std::string members[] = {
        absl::StrCat(R"("t":"2031-03-04T10:00:0)", random.Below(10), R"(.5Z","n":)", number),
        absl::StrCat(R"("a":{"p":")", random.Below(999), R"(.25","unwanted":)", number, R"(,"s":)",
                     text, "}"),
        absl::StrCat(R"("x":)", text, R"(,"ok":true,"l":[1,)", number,
                     R"(],"m":"{\"k\":1}","other key":)", text),
        random.Pick({R"("n":1)", R"("a.p":2)", R"("a":{})", R"("z":{"y":[{}]})"})};
    std::string line = absl::StrCat("{", members[random.OneIn(4)], ",", members[random.Below(3)],
                                    random.OneIn(9) ? "," + members[3] : "", "}");
    while (random.OneIn(5)) random.Mutate(line, "{}[]\",:\\ 0123456789.-eu\t\r\x01\xC3\xFF");
    absl::StrAppend(&input, line, "\n");
  }
  return input;
}

TEST(JsonDecoder, LayoutsAgreeWithTheGeneralPathOnMutatedLines) {
  for (int seed = 0; seed < 12; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const std::string input = MutatedJsonLines(random, 3000);
    const Decoded lines =
        DecodeEveryWay(absl::StrCat(R"({"format": "ndjson", )", kJsonColumns), input);
    EXPECT_GT(lines.counts[0], 100);
    EXPECT_LT(lines.unfamiliar_records, 2600);
    DecodeEveryWay(absl::StrCat(R"({"format": "json", )", kJsonColumns), input);
  }
}

TEST(JsonDecoder, AcceptsExactlyTheLinesThatSimdjsonDoes) {
  Random random(99);
  simdjson::dom::parser parser;
  std::string input;
  uint64_t invalid = 0;
  const std::string mutated = MutatedJsonLines(random, 40'000);
  for (const std::string_view line : absl::StrSplit(mutated, '\n', absl::SkipEmpty())) {
    simdjson::dom::object object;
    const simdjson::error_code error = parser.parse(line.data(), line.size()).get(object);
    // It also refuses numbers out of range and lone surrogates, which the grammar allows.
    const bool stricter = (error == simdjson::NUMBER_ERROR && absl::StrContains(line, "e")) ||
                          error == simdjson::BIGINT_ERROR ||
                          (error == simdjson::STRING_ERROR && absl::StrContains(line, "\\ud"));
    if (stricter || (error != simdjson::SUCCESS && MayBeTolerated(line))) continue;
    invalid += error != simdjson::SUCCESS;
    absl::StrAppend(&input, line, "\n");
  }
  EXPECT_GT(invalid, 1000);
  EXPECT_EQ(DecodeText(absl::StrCat(R"({"format": "ndjson", )", kJsonColumns), input).counts[0],
            invalid);
}

TEST(JsonDecoder, LearnsEachLayoutOnce) {
  Random random(1);
  std::string input;
  for (int i = 0; i < 1000; ++i) {
    input += random.Pick({"{\"n\":1,\"x\":\"a\"}\n", "{\"x\":null,\"n\":\"2.5\"}\r\n",
                          "{\"n\":3,\"a\":{\"p\":4}}\n"});
  }
  EXPECT_EQ(
      DecodeText(absl::StrCat(R"({"format": "ndjson", )", kJsonColumns), input).unfamiliar_records,
      3);
}

TEST(JsonDecoder, ChecksEveryDigitOfALongUnwantedInteger) {
  constexpr size_t kLongest = 40;
  const auto line = [](std::string_view id) {
    return absl::StrCat(R"({"id":)", id, ",\"n\":1}\n");
  };
  std::string input;
  for (size_t size = 1; size <= kLongest; ++size) {
    absl::StrAppend(&input, line(std::string(size, '7')), line(std::string(size - 1, '7') + "x"));
  }
  const Decoded lines =
      DecodeEveryWay(R"({"format": "ndjson", "columns": {"n": "number"}})", input);
  EXPECT_EQ(lines.rows.size(), kLongest);
  EXPECT_EQ(lines.counts[0], kLongest);
}

// Members in any order and with any spacing, some left out and a few repeated.
std::string ShuffledJsonLines(Random& random, int count) {
  const auto gap = [&] {
    return random.OneIn(30) ? random.Pick({"\t", " \r ", "                  "})
                            : std::string(random.Below(3), ' ');
  };
  const auto object = [&](std::vector<std::pair<std::string, std::string>> members) {
    std::string text = "{" + gap();
    for (std::string_view comma; !members.empty() && !random.OneIn(12); comma = ",") {
      std::swap(members[random.Below(members.size())], members.back());
      const auto& [key, value] = members.back();
      absl::StrAppend(&text, comma, gap(), "\"", key, "\"", gap(), ":", gap(), value, gap());
      if (!random.OneIn(40)) members.pop_back();
    }
    return text + "}";
  };
  std::string input;
  for (int i = 0; i < count; ++i) {
    const auto number = [&] { return random.Pick({"7", "0.25", "-3", "1e3", "\"4.5\"", "null"}); };
    const auto text = [&] { return random.Pick({R"("a")", R"("")", R"("b\n")", "true", "[1]"}); };
    std::string line = object(
        {{"t", random.Pick({R"("2031-03-04T10:00:00Z")", "1790000000123", R"("17")"})},
         {random.OneIn(30) ? "\\u006e" : "n", number()},
         {"a", random.OneIn(9) ? number() : object({{"p", number()}, {"s", text()}, {"", "1"}})},
         {random.OneIn(9) ? "a.p" : "an unwanted key", number()},
         {"x", text()},
         {"ok", random.Pick({"true", "false"})},
         {"l", "[1, " + number() + "]"},
         {"m", random.Pick({R"({"k":"v"})", R"("{\"k\":1}")"})}});
    if (random.OneIn(8)) random.Mutate(line, "{}[]\",:\\ 0.e\t");
    absl::StrAppend(&input, gap(), line, gap(), "\n");
  }
  return input;
}

TEST(JsonDecoder, ReadingByKeyAgreesWithTheGeneralPathOnShuffledLines) {
  for (int seed = 0; seed < 6; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const std::string input = ShuffledJsonLines(random, 2000);
    const Decoded lines =
        DecodeEveryWay(absl::StrCat(R"({"format": "ndjson", )", kJsonColumns), input);
    EXPECT_GT(lines.rows.size(), 1700);
    EXPECT_GT(lines.counts[0], 50);
    DecodeEveryWay(absl::StrCat(R"({"format": "json", )", kJsonColumns), input);
  }
}

TEST(JsonDecoder, ReadsFewColumnsAndMany) {
  for (const int width : {64, 65}) {
    Json columns = Json::Object();
    for (int i = 0; i < width; ++i) columns.Add(absl::StrCat("c", i), "number");
    const std::string last = absl::StrCat("\"c", width - 1, "\"");
    const Decoded decoded =
        DecodeEveryWay(Json::Object({{"format", "ndjson"}, {"columns", columns}}).Write(),
                       absl::StrCat("{\"c0\":1,", last, ":2}\n{", last, ":3}\n{\"c0\":4}\n"));
    EXPECT_EQ(decoded.rows.size(), 3);
  }
}

// For each line, 'N' if it was novel and '.' if not. Layouts are learnt on the way.
std::string Novelties(std::string_view columns, std::initializer_list<std::string_view> lines,
                      std::optional<std::string> rows_path = std::nullopt) {
  const DecodeSpec spec =
      *DecodeSpec::Create({.format = Format::Find("ndjson"), .rows = std::move(rows_path)},
                          *Json::Parse(columns), Openness::kGaining);
  RowBuilder rows(spec, [](const Batch& /*batch*/) {});
  RejectLog rejects(spec.schema);
  rejects.IgnoreUnmatched();
  const std::unique_ptr<Decoder> decoder = Decoder::Create(spec, rows, rejects);
  std::string marks;
  for (const std::string_view line : lines) {
    const PaddedBuffer text(absl::StrCat(line, "\n"));
    DecodeMorsel({.text = text.view()}, *decoder, rejects);
    marks += rows.TakeNovelty() ? 'N' : '.';
  }
  return marks;
}

TEST(JsonDecoder, NotesWhatNoColumnCovers) {
  EXPECT_EQ(Novelties("{}", {"{}", R"({"a":1})", R"({"a":1})", "[1]", R"({"a":)"}), ".NNN.");
  EXPECT_EQ(
      Novelties(R"({"a.b": "number", "m": "text"})",
                {R"({"a":null})", R"({"a":{"c":1}})", R"({"a":7})", R"({"a":[]})", R"({"a":[1]})",
                 R"({"a":"{\"b\":1}"})", R"({"a":"{\"c\":1}"})", R"({"m":{"x":1}})",
                 R"({"m":1,"z":null})", R"([{"m":1}])", R"([{"m":1},{"z":1}])"}),
      ".NN.N.N.N.N");
  EXPECT_EQ(Novelties(R"({"[0]": "number"})", {"[1]", "[1]", "[1,2]"}), "..N");
  EXPECT_EQ(Novelties(R"({"p": "number", "$.s": "category"})",
                      {R"({"s":"A","d":[{"p":1}],"meta":{"x":1}})", R"({"d":[{"p":1}],"t":1})",
                       R"({"d":[{"q":1}]})", R"({"d":[1]})", R"({"event":"hello"})"},
                      "d[]"),
            ".NNN.");
}

TEST(JsonDecoder, LearnsTheLayoutsOfElementsAndOfArrays) {
  std::string input;
  for (int i = 0; i < 100; ++i) input += "[{\"n\":1},{\"n\":2}]\n[7,\"hb\"]\n";
  EXPECT_EQ(DecodeText(R"({"format": "auto", "columns": {"n": "number", "[0]": "number"}})", input)
                .unfamiliar_records,
            2);
}

TEST(KeyedReader, TakesAnyOrderAndSpacingButLeavesDuplicates) {
  const StreamSpec spec = *StreamSpec::Parse(*Json::Parse(R"({"format": "ndjson",
      "columns": {"n": "number", "p": {"type": "number", "path": "a.p"}}})"));
  PathNode root;
  root.Want({"n"}).columns = {0};
  root.Want({"a", "p"}).columns = {1};
  RowBuilder rows(spec.decode, [](const Batch& /*batch*/) {});
  const RejectLog rejects(spec.decode.schema);
  JsonValues values(spec.decode, rows, rejects);
  KeyedReader reader(root, values);
  const auto read = [&](std::string_view record) -> std::string {
    const PaddedBuffer padded(record);
    if (reader.ReadRecord(padded.data(), 0) != padded.data() + record.size()) return "miss";
    return absl::StrCat(rows.cell(0).numbers[0], " ", rows.cell(1).numbers[0]);
  };
  EXPECT_EQ(read(R"({"n":1,"a":{"p":2}})"), "1 2");
  EXPECT_EQ(read("{ \"a\" :\t{\"z\":[{}] , \"p\": \"3.5\" }\t,  \"n\"  : 4e1 }"), "40 3.5");
  EXPECT_EQ(read(R"({"n":5})"), "5 nan");
  EXPECT_EQ(read(R"({"n":1,"n":2})"), "miss");
  EXPECT_EQ(read(R"({"n":1,})"), "miss");
  EXPECT_EQ(read(R"({"z":1})"), "miss");
}

TEST(CsvDecoder, TheQuickPathAgreesWithTheGeneralOneOnMutatedLines) {
  for (int seed = 0; seed < 24; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const std::string d = random.Pick({",", ";", "\t"});
    const std::string line_end = random.Pick({"\n", "\r\n", "\r"});
    const std::string header =
        absl::StrCat("s", d, random.Pick({"", " "}), "n", d, " other", d, " t", d, " x", line_end);
    std::string input = header;
    for (int i = 0; i < 2000; ++i) {
      const auto text = [&] {
        return random.Pick({"a", "é", "S", "", " b", "\"q\"", R"("a,;""b")", "\"two\nlines\"",
                            "a longer piece of text"});
      };
      std::string line = absl::StrCat(
          text(), d, random.Pick({"1", "-2.5", "1790000000123", "1.234", "NA", "", "\"7\"", "1e2"}),
          d, text(), d, random.Pick({"2031-03-04 10:00:00", "2031-03-04", "5"}), d, text(),
          line_end);
      if (random.OneIn(200)) line = header;
      while (random.OneIn(6)) random.Mutate(line, ",;\t\"\r\n .0e\xFF");
      input += line;
    }
    const Decoded outcome = DecodeEveryWay(
        R"({"format": "csv", "columns": {"s": "category", "n": "number", "t": "date", "x": "text"}})",
        input);
    EXPECT_GT(outcome.counts[0], 20);
    EXPECT_LT(outcome.unfamiliar_records, 1900);
  }
}

}  // namespace
}  // namespace millrace
