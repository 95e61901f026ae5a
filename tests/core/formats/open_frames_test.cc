// Binary inputs whose columns are not declared, and numbers in them that are read as dates.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "absl/strings/str_join.h"
#include "core/formats/common/binary/dictionaries.h"
#include "core/formats/common/decoder.h"
#include "core/formats/common/inference/survey.h"
#include "core/formats/common/output/encoder.h"
#include "core/formats/common/output/text_encoder.h"
#include "core/formats/common/splitter.h"
#include "core/vector/column_writer.h"

namespace millrace {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

class OpenFrames : public testing::TestWithParam<std::string_view>, public ValueObserver {
 protected:
  static DecodeSpec SpecOf(std::string_view format, std::string_view columns, Openness openness) {
    return DecodeSpec::Create({.format = Format::Find(format)}, *Json::Parse(columns), openness)
        .value();
  }

  static void SplitAll(Splitter& splitter, std::string_view input, std::vector<Morsel>& morsels) {
    std::ranges::copy(input, splitter.Reserve(input.size()));
    EXPECT_TRUE(splitter.Split(input.size(), Splitter::Edge::kEnd, morsels).ok());
  }

  // The lines of JSON, written in the format under test.
  static std::string Frames(std::string_view columns, std::string_view lines) {
    const DecodeSpec spec = SpecOf("ndjson", columns, Openness::kDeclared);
    const auto encoder = Encoder::Create(*Format::Find(GetParam()), spec.schema);
    Messages out;
    encoder->Begin(out);
    RejectLog rejects(spec.schema);
    RowBuilder rows(spec, [&](const Batch& batch) {
      EXPECT_TRUE(encoder->Write(Copy(batch, spec), out).ok());
    });
    const auto splitter = Splitter::Create(spec);
    std::vector<Morsel> morsels;
    SplitAll(*splitter, lines, morsels);
    for (const Morsel& morsel : morsels) Decoder::Create(spec, rows, rejects)->Decode(morsel);
    rows.Flush();
    encoder->End(out);
    return absl::StrJoin(out, "");
  }

  static RecordBatch Copy(const Batch& batch, const DecodeSpec& spec) {
    RecordBatch copy(spec.schema.types());
    for (size_t i = 0; i < spec.columns.size(); ++i) {
      ColumnWriter(spec.columns[i].type)
          .Append(batch.column(i), batch.size, Mask::All(batch.size), *copy.columns[i]);
    }
    return copy;
  }

  // Also takes in the dictionaries, with a decoder of no columns.
  void Cut(std::string_view input, std::string_view columns = "{}",
           Openness openness = Openness::kGaining) {
    spec_ = SpecOf(GetParam(), columns, openness);
    splitter_ = Splitter::Create(spec_);
    SplitAll(*splitter_, input, morsels_);
    for (Morsel& morsel : morsels_) morsel.dictionaries = &dictionaries_;
    Read("{}", Morsel::Kind::kDictionary);
  }

  // With a new decoder.
  std::vector<std::string> Read(std::string_view columns,
                                Morsel::Kind kind = Morsel::Kind::kRecords) {
    const DecodeSpec spec =
        SpecOf(GetParam(), columns, columns == "{}" ? Openness::kGaining : spec_.openness);
    std::vector<std::string> lines;
    RejectLog rejects(spec.schema);
    RowBuilder rows(spec, [&](const Batch& batch) {
      if (spec.columns.empty()) return;
      for (std::string& line : JsonRows(spec.schema, Copy(batch, spec))) lines.push_back(line);
    });
    if (watched_) rows.Observe(*watched_, *this, /*every_value=*/true);
    const auto decoder = Decoder::Create(spec, rows, rejects);
    for (const Morsel& morsel : morsels_) {
      if (morsel.kind == kind) DecodeMorsel(morsel, *decoder, rejects);
    }
    rows.Flush();
    novel_ = rows.has_novelty();
    bad_values_ = rejects.bad_values();
    return lines;
  }

  std::vector<std::string> Fields() {
    Survey survey;
    for (const Morsel& morsel : morsels_) {
      if (morsel.kind == Morsel::Kind::kRecords) spec_.format->find_fields(spec_, morsel, survey);
    }
    EXPECT_EQ(survey.found.format, spec_.format);
    std::vector<std::string> fields;
    fields.reserve(survey.fields().size());
    for (const ColumnGuess& field : survey.fields())
      fields.push_back(field.name + (field.values > 0 ? "" : "?"));
    return fields;
  }

  void Observe(std::string_view /*text*/, char /*decimal*/, bool /*readable*/) override {}

  static constexpr std::string_view kSent = R"({"s":"category","n":"number","none":"number"})";
  static constexpr std::string_view kLines = "{\"s\":\"1,200\",\"n\":0.1}\n{\"s\":\"x\"}\n";

  DecodeSpec spec_;
  std::unique_ptr<Splitter> splitter_;
  std::vector<Morsel> morsels_;
  Dictionaries dictionaries_;
  std::optional<size_t> watched_;
  bool novel_ = false;
  std::vector<uint64_t> bad_values_;
};

TEST_P(OpenFrames, EachDecoderPicksItsOwnColumns) {
  Cut(Frames(kSent, kLines));
  EXPECT_THAT(Fields(), ElementsAre("s", "n", "none?"));
  EXPECT_THAT(Read("{}"), IsEmpty());
  EXPECT_TRUE(novel_);
  EXPECT_THAT(Read(R"({"other":"integer","s":"category"})"),
              ElementsAre(R"({"other":null,"s":"1,200"})", R"({"other":null,"s":"x"})"));
  EXPECT_TRUE(novel_);
  EXPECT_THAT(Read(R"({"a":{"type":"category","path":"s"},"s":"text"})"),
              ElementsAre(R"({"a":"1,200","s":"1,200"})", R"({"a":"x","s":"x"})"));
  Read(kSent);
  EXPECT_FALSE(novel_);
}

TEST_P(OpenFrames, AColumnOfAnotherTypeConvertsOrCounts) {
  Cut(Frames(kSent, kLines));
  EXPECT_THAT(Read(R"({"s":"number","n":"category"})"),
              ElementsAre(R"({"s":1200,"n":"0.1"})", R"({"s":null,"n":null})"));
  EXPECT_THAT(bad_values_, ElementsAre(1, 0));
}

TEST_P(OpenFrames, AFirstValueIsNovel) {
  constexpr std::string_view kNamed = R"({"n":"category","none":"category","other":"category"})";
  Cut(Frames(kSent, kLines), kNamed, Openness::kNamed);
  EXPECT_THAT(Fields(), ElementsAre("s?", "n", "none?"));
  for (const size_t column : {0, 1, 2}) {
    watched_ = column;
    Read(kNamed);
    EXPECT_EQ(novel_, column == 0);
  }
}

TEST_P(OpenFrames, ASchemaWithoutRowsShowsItsFields) {
  Cut(Frames(kSent, "") + Frames(R"({"late":"number"})", "{\"late\":1}\n"));
  EXPECT_THAT(Fields(), ElementsAre("s?", "n?", "none?", "late"));
  EXPECT_THAT(Read(R"({"n":"number","late":"number"})"), ElementsAre(R"({"n":null,"late":1})"));
}

TEST_P(OpenFrames, NamesThatEachFrameWouldCarryAreBounded) {
  const std::string input = Frames(absl::StrCat("{\"", std::string(9000, 'n'), R"(":"bool"})"), "");
  spec_ = SpecOf(GetParam(), "{}", Openness::kGaining);
  splitter_ = Splitter::Create(spec_);
  std::ranges::copy(input, splitter_->Reserve(input.size()));
  EXPECT_THAT(splitter_->Split(input.size(), Splitter::Edge::kEnd, morsels_).message(),
              testing::HasSubstr("512 bytes"));
}

TEST_P(OpenFrames, APlainNumberIsADateInItsOwnUnit) {
  std::string lines;
  for (const char* time :
       {"1769853600", "1769853600000", "1769853600000000", "20260131100000", "1769853600000000000"})
    absl::StrAppend(&lines, R"({"i":)", time, R"(,"f":)", time, "}\n");
  Cut(Frames(R"({"i":"integer","f":"number"})", lines));
  EXPECT_EQ(Read(R"({"i":"date","f":"date"})"),
            std::vector<std::string>(5, R"({"i":1769853600000,"f":1769853600000})"));
}

TEST_P(OpenFrames, NanosecondsAreNotRoundedUp) {
  constexpr std::string_view kColumns =
      R"({"t":"date","ns":{"type":"date","unit":"ns","path":"t"}})";
  Cut(Frames(R"({"t":"integer"})", "{\"t\":1769853599999999999}\n"), kColumns, Openness::kDeclared);
  EXPECT_THAT(Read(kColumns), ElementsAre(R"({"t":1769853599999.9998,"ns":1769853599999.9998})"));
}

TEST_P(OpenFrames, ATimestampIsNeverRescaled) {
  if (GetParam() != "arrow") return;
  Cut(Frames(R"({"t":{"type":"date","unit":"ms"}})", "{\"t\":1769853600}\n"));
  EXPECT_THAT(Read(R"({"t":"date"})"), ElementsAre(R"({"t":1769853600})"));
}

INSTANTIATE_TEST_SUITE_P(Formats, OpenFrames, testing::Values("arrow", "vectro"));

}  // namespace
}  // namespace millrace
