// JSON: the quick path against the general one, and both against simdjson.

#include <simdjson.h>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "core/base/text/utf8.h"
#include "tests/fuzz/target.h"

namespace millrace::fuzz {
namespace {

const std::vector<Json>& JsonStreams() {
  static const std::vector<Json> kStreams = ParseEach({
      R"({"format": "ndjson", "columns": {"n": "number", "x": "text", "t": "date", "ok": "bool",
          "a.p": "number", "a.s": "category", "l[1]": "number", "m.k": "category",
          "i": "integer"}})",
      R"({"format": "json", "columns": {"n": "number", "x": "text", "a.s": "category"}})",
      R"({"format": "json", "rows": "l[]", "columns": {"n": "number", "a.s": "category"}})",
      R"({"format": "ndjson", "columns": {"n": "integer", "i": "integer", "a.p": "integer"}})",
      R"({"format": "ndjson", "skipPrefix": true, "columns": {"n": "number", "x": "category",
          "t": {"type": "date", "unit": "s"}}})",
      R"({"format": "ndjson", "columns": {"[0]": "number", "[1]": "category", "n": "number"}})",
      R"({"format": "ndjson", "infer": true, "columns": {"n": "number", "a.s": "category"}})",
      R"({"format": "auto", "columns": {"n": "number", "x": "text", "[1]": "number"}})",
  });
  return kStreams;
}

// Of members with one key, the last counts.
std::optional<simdjson::dom::element> LastMember(simdjson::dom::object object,
                                                 std::string_view key) {
  std::optional<simdjson::dom::element> last;
  for (const auto [name, value] : object) {
    if (name == key) last = value;
  }
  return last;
}

void ExpectValuesOf(simdjson::dom::object object, std::string_view row) {
  if (const auto n = LastMember(object, "n"); n && n->is_number())
    Expect(LoadAs<double>(row.data()) == n->get_double().value_unsafe());
  if (const auto x = LastMember(object, "x"); x && x->is_string())
    Expect(row.substr(sizeof(double))
               .starts_with(absl::StrCat(x->get_string().value_unsafe(), "\xFE")));
}

void CompareWithSimdjson(std::string_view input, const Decoded& decoded) {
  // Encodings and byte-order marks are beyond JSON's grammar.
  // Clang 19 miscompiles find_first_of() for these bytes.
  const auto marks_utf16 = [](char c) { return c == 0 || c == '\xFE' || c == '\xFF'; };
  if (std::ranges::any_of(input, marks_utf16) || absl::StrContains(input, kByteOrderMark) ||
      !decoded.fault.ok()) {
    return;
  }
  static simdjson::dom::parser parser;
  size_t rows = 0;
  uint64_t bad_lines = 0;
  for (const std::string_view line : absl::StrSplit(input, '\n')) {
    if (line.find_first_not_of(" \t\r") == std::string_view::npos) continue;
    simdjson::dom::object object;
    const simdjson::error_code error = parser.parse(line.data(), line.size()).get(object);
    // It also refuses numbers out of range and lone surrogates, which the grammar allows.
    if (error == simdjson::BIGINT_ERROR || error == simdjson::DEPTH_ERROR ||
        (error == simdjson::NUMBER_ERROR && line.size() > 20) ||
        (error == simdjson::NUMBER_ERROR && absl::StrContainsIgnoreCase(line, "e")) ||
        (error == simdjson::STRING_ERROR && absl::StrContainsIgnoreCase(line, "\\ud"))) {
      return;
    }
    if (error != simdjson::SUCCESS) {
      if (MayBeTolerated(line)) return;
      ++bad_lines;
      continue;
    }
    Expect(rows < decoded.rows.size());
    ExpectValuesOf(object, decoded.rows[rows++]);
  }
  Expect(rows == decoded.rows.size() && bad_lines == decoded.counts.front());
}

void ExpectTreeSurvivesWriting(std::string_view input) {
  const absl::StatusOr<Json> tree = Json::Parse(input);
  if (!tree.ok()) return;
  const absl::StatusOr<Json> again = Json::Parse(tree->Write());
  Expect(again.ok() && again->Write() == tree->Write());
}

void RunJson(std::string_view input) {
  const size_t choice = TakeChoice(input, JsonStreams().size() + 1);
  if (choice == JsonStreams().size()) {
    ExpectTreeSurvivesWriting(input);
    return DecodeAsInferred(input, nullptr);
  }
  const Decoded decoded = DecodeEveryWay(JsonStreams()[choice], input);
  if (choice == 0) CompareWithSimdjson(input, decoded);
}

Seeds JsonSeeds() {
  const std::string record =
      R"({"t":"2031-03-04T10:00:00.5Z","n":-12.5,"x":"é\u00e9\n","u":"skip","i":17,"ok":true})"
      "\n";
  const std::string nested =
      R"({"a":{"p":"1.25","s":"EU"},"l":[{"n":1e3},2],"m":"{\"k\":1}","n":1790000000123})"
      "\n";
  const std::string spaced = "{ \"x\" : \"a\" , \"n\" : 7 }\r\n{\"n\":0.12345678 ,\"x\":null}\n";
  const std::string integers =
      R"({"n":-9223372036854775808,"i":"9223372036854775807","a":{"p":12.0e2}})"
      "\n";
  // So many layouts that they are given up, and the rest is read by key in blocks.
  std::string shuffled;
  for (int i = 0; i < 140; ++i) absl::StrAppend(&shuffled, "{\"", i, "\":1,\"n\":2}\n");
  std::string lists;
  for (int i = 0; i < 10; ++i) {
    absl::StrAppend(&shuffled, spaced, R"({"u":[1.5, 2],"a":{"s":"EU","p":1},"i":7})", "\n");
    absl::StrAppend(&lists, R"({"n":1,"u":["a","b"],"v":[-1.5,2,3],"w":[]})", "\n");
  }
  return UnderEachChoice(JsonStreams().size() + 1,
                         {record + record, nested + nested, spaced + spaced, integers + integers,
                          shuffled, lists, "[" + record + "," + nested + "]", "INFO 12 " + record,
                          "[1,\"a\"]\n[2,NaN]\n[{\"n\":1},{\"n\":2}]\n[{\"n\":3}],\n"});
}

}  // namespace

Target JsonTarget() { return {JsonSeeds, RunJson}; }

}  // namespace millrace::fuzz
