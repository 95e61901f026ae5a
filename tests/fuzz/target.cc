#include "tests/fuzz/target.h"

#include <cstdlib>
#include <iostream>

#include "absl/base/no_destructor.h"
#include "core/formats/common/inference/inference.h"

namespace millrace::fuzz {

void Expect(bool holds, std::source_location where) {
  if (holds) return;
  std::cerr << where.file_name() << ':' << where.line() << ": an expectation failed\n";
  std::abort();
}

size_t TakeChoice(std::string_view& input, size_t choices) {
  if (input.empty()) return 0;
  const auto first = static_cast<uint8_t>(input.front());
  input.remove_prefix(1);
  return first % choices;
}

Seeds UnderEachChoice(size_t choices, const Seeds& inputs) {
  Seeds seeds;
  for (size_t choice = 0; choice < choices; ++choice) {
    for (const std::string& input : inputs) seeds.push_back(static_cast<char>(choice) + input);
  }
  return seeds;
}

std::vector<Json> ParseEach(std::initializer_list<std::string_view> texts) {
  std::vector<Json> parsed;
  for (const std::string_view text : texts) parsed.push_back(Json::Parse(text).value());
  return parsed;
}

Decoded DecodeEveryWay(const Json& options, std::string_view input, bool events) {
  Decoded quick = Decode(options, input, {.events = events});
  Expect(quick.AgreesWith(Decode(options, input, {.general_only = true, .events = events})));
  Expect(quick.AgreesWith(
      Decode(options, input, {.longest_push = 1 + (input.size() / 4), .events = events})));
  return quick;
}

void DecodeAsInferred(std::string_view input, const Format* format) {
  const absl::StatusOr<Json> options =
      InferStreamOptions(input, FormatOptions{.format = format}.ToJson());
  if (options.ok()) DecodeEveryWay(*options, input);
}

const Schema& SampleSchema() {
  static const absl::NoDestructor<Schema> kSchema([] {
    Schema schema;
    for (size_t type = 0; const char* name : {"n", "t", "ok", "c", "s", "i"})
      Expect(schema.Add(name, static_cast<Type>(type++)).ok());
    return schema;
  }());
  return *kSchema;
}

const RecordBatch& SampleRows() {
  static const absl::NoDestructor<RecordBatch> kRows([] {
    RecordBatch rows(SampleSchema().types());
    rows.columns[0]->numbers = {1.5, 0, -7, kMissing, 1e300, 3};
    rows.columns[1]->numbers = {1'790'000'000'000, 1'790'000'001'000, kMissing, -1, 0,
                                1'790'000'002'500};
    rows.columns[2]->numbers = {1, 0, 1, 0, kMissing, 1};
    for (const std::string_view text : {"EU", "US", "EU", "", "é東"}) {
      rows.columns[3]->codes.push_back(rows.columns[3]->labels->Intern(text));
      rows.columns[4]->PushString(absl::StrCat(" /api/", text, "/12"));
    }
    rows.columns[5]->integers = {INT64_MIN, INT64_MAX, 0, 9'007'199'254'740'993, -1};
    for (const auto& column : rows.columns) column->Resize(rows.rows());
    return rows;
  }());
  return *kRows;
}

}  // namespace millrace::fuzz
