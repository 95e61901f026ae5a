#include <gtest/gtest.h>

#include "absl/strings/str_join.h"
#include "core/formats/common/output/encoder.h"
#include "tests/support/decoding.h"

namespace millrace {
namespace {

Json StreamOfFormat(std::string_view format, const Json& columns) {
  return Json::Object({{"format", format}, {"columns", columns}});
}

TEST(AutoFormat, ReadsWhatEachFormatWritesHoweverItIsCut) {
  const Json columns = Json::Object({{"n", "number"}, {"s", "category"}});
  const Schema schema = StreamSpec::Parse(StreamOfFormat("csv", columns))->schema();
  const RecordBatch rows(schema.types());
  for (const std::string_view label : {"EU", "US", "EU"}) {
    rows.columns[0]->numbers.push_back(1.5);
    rows.columns[1]->codes.push_back(rows.columns[1]->labels->Intern(label));
  }
  for (const std::string& format : Format::Names(IsWritable)) {
    const std::unique_ptr<Encoder> encoder = Encoder::Create(*Format::Find(format), schema);
    Messages out;
    encoder->Begin(out);
    ASSERT_TRUE(encoder->Write(rows, out).ok());
    encoder->End(out);
    for (const size_t longest_push : {1, 5, 1000}) {
      const Decoded decoded = Decode(StreamOfFormat("auto", columns), absl::StrJoin(out, ""),
                                     {.longest_push = longest_push});
      EXPECT_EQ(decoded.rows, RowsOf(rows)) << format << ": " << decoded.fault;
    }
  }
}

TEST(AutoFormat, NeitherCutsNorQuickPathsChangeMutatedJson) {
  for (int seed = 0; seed < 300; ++seed) {
    Random random(seed);
    Json columns = Json::Object(
        {{"n", "number"}, {"a.b.c", "number"}, {"[0]", "category"}, {"[1]", "number"}});
    for (int i = 0; seed % 2 == 0 && i < 64; ++i) columns.Add(absl::StrCat("k", i), "number");
    std::string input;
    for (size_t lines = 1 + random.Below(seed % 10 == 0 ? 2000 : 12); lines > 0; --lines) {
      std::string line = random.Pick(
          {R"({"n":1,"k1":2})", R"({"a":{"b.c":NaN},"k2":3},)", R"({"a":{"b":{"c":4}},"a":null})",
           R"([{"n":5},{"k3":6,"n":7}])", R"(["x",8])", "[[1,2],[3,4]]", "[]", "{\n \"n\": 9,\n}",
           R"({"n":1}{"a.b":{"c":2}})", "[\n{\"n\":3}\n]", "// note", R"([api] {"n":2})"});
      while (random.OneIn(6)) random.Mutate(line, "{}[]\",: 1e\r\n\xFF");
      absl::StrAppend(&input, line, "\n");
    }
    for (const std::string_view format : {"auto", "ndjson", "json"}) {
      const Json options = StreamOfFormat(format, columns);
      const Decoded whole = Decode(options, input);
      for (const Way& way : {Way{.general_only = true}, {.longest_push = 1 + (input.size() / 30)}})
        ASSERT_TRUE(whole.AgreesWith(Decode(options, input, way))) << format << ":\n" << input;
    }
  }
}

}  // namespace
}  // namespace millrace
