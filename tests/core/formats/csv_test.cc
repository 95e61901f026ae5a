#include <gtest/gtest.h>

#include <algorithm>
#include <string>
#include <vector>

#include "absl/strings/str_join.h"
#include "core/formats/common/decoder.h"
#include "core/formats/common/inference/survey.h"
#include "core/formats/common/splitter.h"
#include "core/formats/csv/csv_format.h"
#include "core/vector/row_key.h"
#include "tests/support/random.h"

namespace millrace {
namespace {

DecodeSpec CsvSpec(std::string_view columns, Openness openness, const std::string& encoding = "") {
  return DecodeSpec::Create({.format = &kCsvFormat, .encoding = encoding},
                            Json::Parse(columns).value(), openness)
      .value();
}

absl::Status SplitText(Splitter& splitter, std::string_view text, Splitter::Edge edge,
                       std::vector<Morsel>& morsels) {
  morsels.clear();
  std::ranges::copy(text, splitter.Reserve(text.size()));
  return splitter.Split(text.size(), edge, morsels);
}

std::string CsvFields(std::string_view text) {
  const DecodeSpec spec = CsvSpec("{}", Openness::kGaining);
  const std::unique_ptr<Splitter> splitter = Splitter::Create(spec);
  std::vector<Morsel> morsels;
  const absl::Status status = SplitText(*splitter, text, Splitter::Edge::kEnd, morsels);
  Survey survey;
  for (const Morsel& morsel : morsels) {
    if (morsel.kind == Morsel::Kind::kRecords) kCsvFormat.find_fields(spec, morsel, survey);
  }
  std::vector<std::string> names;
  names.reserve(survey.fields().size());
  for (const ColumnGuess& field : survey.fields()) names.push_back(field.name);
  return status.ok() ? absl::StrJoin(names, "/") : std::string(status.message());
}

TEST(CsvSplitter, FindsTheHeaderWithNoNameToGoBy) {
  const std::pair<std::string_view, std::string_view> inputs[] = {
      {"a,b", "a/b"},
      {"a,b\n", "a/b"},
      {"1,2\n3,4\n", "column1/column2"},
      {"x,1\ny,2\n", "column1/column2"},
      {"1,5;2,5\n", "column1/column2"},
      {"country,2022,2023\nNO,1,2\n", "country/2022/2023"},
      {",a,b\n0,x,1\n1,y,2\n", "column1/a/b"},
      {"\"a\",\"b\"\n\"r\",\"x\",\"y\"\n", "column1/a/b"},
      {"sep=|\na,b|c\nx|y\n", "a,b/c"},
      {"```csv\na,b\n1,2\n```\n", "a/b"},
      {"# a,b\n1,2\n", "a/b"},
      {"# station 4, north\n1,2\n", "column1/column2"},
      {"#station 4, north\nday,temp\n2031-03-04,5\n", "day/temp"},
      {"# of items,name\n1,x\n", "# of items/name"},
      {"Report,,\n,,\na,b,c\nx,y,z\n", "a/b/c"},
      {"Report\na,b\nx,y\n", "a/b"},
      {"Report, final\na;b\n1,5;2\n", "a/b"},
      {"Note: one, two, three\nday,temp\n2031-03-04,5\n", "day/temp"},
      {"Details,,Values\nday,shop,n\n2031-03-04,A,1\n", "day/shop/n"},
      {"Report,Sales\nDate,2031-03-09\nday,n\n2031-03-04,1\n", "day/n"},
      {"Report,Sales\nBy,Ann\n\nshop,n\nA,1\nB,2\n", "shop/n"},
      {"Account;12\nFrom;01.03.2031\nTo;09.03.2031\nday;to;sum\n04.03.2031;A;1,5\n", "day/to/sum"},
      {"a,b,note\n1,2\n3,4\n5,6,hi\n", "a/b/note"},
      {"name,n\nAnn,unknown\nBo,5\n", "name/n"},
      {"t,v\ns,kg\n1,2\n", "t/v"},
      {"k,n\na,1\n\nk,n\nb,2\n", "k/n"},
      {"name\tplace\nAnn\t1,2,3\nBo\t4,5,6\n", "name/place"},
      {"name,city,\nAnn,Rome,x\nBo,Oslo,y\n", "name/city"},
      {"Details,More,Values\nshop,n,sum\nA,1,2\n", "shop/n/sum"},
      {"temp\n1,5\n2,5\n", "temp"},
      {"name\nAnn\nLee, Bo\nCy\n", "name"},
      {"address\n1 High St, Leeds\n2 Low Rd, York\n", "address"},
      {"x,y;z\n", "the delimiter could be ',' or ';'; set 'delimiter'"},
  };
  for (const auto& [text, names] : inputs) EXPECT_EQ(CsvFields(text), names) << text;
}

TEST(CsvDecoder, GivesRowsWithNoColumnsAndAsksForSome) {
  const DecodeSpec spec = CsvSpec("{}", Openness::kGaining);
  size_t count = 0;
  RowBuilder rows(spec, [&](const Batch& batch) { count += batch.size; });
  RejectLog rejects(spec.schema);
  const std::unique_ptr<Splitter> splitter = Splitter::Create(spec);
  std::vector<Morsel> morsels;
  ASSERT_TRUE(SplitText(*splitter, "k,n\na,1\nb,2\n", Splitter::Edge::kEnd, morsels).ok());
  for (const Morsel& morsel : morsels)
    DecodeMorsel(morsel, *Decoder::Create(spec, rows, rejects), rejects);
  rows.Flush();
  EXPECT_EQ(count, 2);
  EXPECT_TRUE(rows.has_novelty());
}

TEST(CsvFormat, TellsTablesFromProseAndLogs) {
  using enum Format::Fit;
  const std::pair<std::string_view, Format::Fit> samples[] = {
      {"k,n\na,1\n", kClear},
      {"5\n", kClear},
      {"id,review\n1,it was the best of all the ones that we tried\n", kClear},
      {"2031-03-04 10:00:00,INFO,started the worker on port 80\n", kClear},
      {"Sales report\n", kPossible},
      {"Ann Lee\nBo\n", kPossible},
      {"could not connect\ndisk is full\n", kPossible},
      {"12 High Street, Leeds LS1 4AB\n1600 Long Avenue NW, Washington, DC 20500\n", kPossible},
      {"comment\nit was the best of all the ones that we tried\n", kPossible},
      {"It was late, and the rain had not stopped.\nWe waited, as we always did, for news.\n",
       kNone},
      {"Leave is given to anyone who has a copy of this work to do as they\nplease, use, copy, or "
       "sell\n"
       "it, lend it, give it, and so on\nas long as this notice goes with all of the copies.\n",
       kNone},
      {"Chapter\n\nThe rain had not stopped for three days.\n", kNone},
      {"10.0.0.1 - - [04/Mar/2031:10:00:00 +0000] \"GET / HTTP/1.1\" 200 5 \"-\" \"M (a, b)\"\n"
       "10.0.0.2 - - [04/Mar/2031:10:00:01 +0000] \"GET /a HTTP/1.1\" 200 7 \"-\" \"M (a, b)\"\n",
       kNone},
      {"Mar  4 10:00:00 host sshd[12]: Accepted key\nMar  4 10:00:01 host cron[3]: Ran\n", kNone},
      {"2031-03-04 10:00:00,123 INFO up\n2031-03-04 10:00:01,456 WARN slow\n", kNone},
  };
  for (const auto& [text, fit] : samples) {
    FormatOptions options;
    EXPECT_EQ(kCsvFormat.recognise(PaddedBuffer(text).view(), options), fit) << text;
  }
}

TEST(CsvSplitter, RefusesAFileThatIsNotUtf8AtOnceButNeverAFeed) {
  const DecodeSpec spec = CsvSpec(R"({"n": "number"})", Openness::kDeclared);
  constexpr std::string_view kText = "city;n\nParis;1\nOrl\351ans;2\n";
  std::vector<Morsel> morsels;
  const std::unique_ptr<Splitter> file = Splitter::Create(spec, Splitter::Origin::kFile);
  file->CountLines();
  EXPECT_EQ(SplitText(*file, kText, Splitter::Edge::kMore, morsels).message(),
            "the input is not UTF-8 (line 3); set 'encoding', such as 'windows-1252'");
  const std::unique_ptr<Splitter> pushes = Splitter::Create(spec, Splitter::Origin::kPushes);
  EXPECT_FALSE(SplitText(*pushes, kText, Splitter::Edge::kEnd, morsels).ok());
  EXPECT_TRUE(morsels.empty());
  EXPECT_TRUE(SplitText(*Splitter::Create(spec), kText, Splitter::Edge::kEnd, morsels).ok());
}

// The rows and counts of `text`, pushed in parts of up to `longest` bytes. If it `resumes`, each
// goes to a new splitter after a pause.
std::string CsvOutcome(const DecodeSpec& spec, std::string_view text, size_t longest,
                       bool resumes) {
  std::string outcome;
  RowBuilder rows(spec, [&](const Batch& batch) {
    std::vector<Vector> parts(batch.columns->size());
    for (size_t i = 0; i < parts.size(); ++i) parts[i] = batch.column(i);
    for (size_t row = 0; row < batch.size; ++row) {
      std::string key;
      EncodeRowKey(parts, row, key);
      outcome += key;
    }
  });
  RejectLog rejects(spec.schema);
  const std::unique_ptr<Decoder> decoder = Decoder::Create(spec, rows, rejects);
  if (longest == SIZE_MAX) decoder->UseGeneralPathOnly();
  std::unique_ptr<Splitter> splitter = Splitter::Create(spec);
  Random random(longest);
  absl::Status status;
  for (std::vector<Morsel> morsels; !text.empty() && status.ok();) {
    const std::string_view part = text.substr(0, 1 + random.Below(longest));
    text.remove_prefix(part.size());
    const auto more = resumes ? Splitter::Edge::kPause : Splitter::Edge::kMore;
    status = SplitText(*splitter, part, text.empty() ? Splitter::Edge::kEnd : more, morsels);
    for (const Morsel& morsel : morsels) DecodeMorsel(morsel, *decoder, rejects);
    if (!resumes || text.empty()) continue;
    const std::string primer = splitter->ReaderState().value_or("");
    splitter = Splitter::Create(spec);
    status.Update(splitter->Resume(primer));
  }
  rows.Flush();
  return absl::StrCat(outcome, " ", rejects.bad_lines(), " ", rejects.skipped_lines(), " ",
                      rejects.short_rows(), " ", status.message());
}

constexpr std::string_view kUntidyTables[] = {
    "Report\r\n\r\nk;n\r\n;kg\r\na;1,250\r\n\"b\nc\";2,5\r\nk;n\r\nTotal;3,75\r\nThe end\r\n",
    "# note\n\"k\",\"n\"\n\"1\",\"a\",1.5\n\"2\",\"b\"\"\",\"1,200\"\n\"3\",\"c\"",
    "n\tk\tx\n1\t\"a\t\"b\n2\tc\"\td\n3\t\"e\n\tf\"\tg\n4\th\n",
};

TEST(CsvSplitter, GoesOnFromItsPrimer) {
  for (const Openness openness : {Openness::kDeclared, Openness::kGaining}) {
    const DecodeSpec spec = CsvSpec(R"({"k": "text", "n": "number"})", openness);
    for (const std::string_view text : kUntidyTables) {
      for (size_t longest = 1; longest < 30; ++longest)
        EXPECT_EQ(CsvOutcome(spec, text, longest, true), CsvOutcome(spec, text, SIZE_MAX, false));
    }
  }
  const DecodeSpec spec = CsvSpec(R"({"k": "text"})", Openness::kDeclared, "shift_jis");
  EXPECT_EQ(CsvOutcome(spec, "k\n\x93\x8C\n", 1, true),
            CsvOutcome(spec, "k\n\x93\x8C\n", 9, false));
}

TEST(CsvDecoder, ReadsQuotedAmountsAlikeOnEitherPath) {
  const DecodeSpec spec = CsvSpec(R"({"n": "number"})", Openness::kDeclared);
  Random random(1);
  std::string text = "n\n1.5\n";
  for (int i = 0; i < 20'000; ++i) {
    std::string amount = random.Pick({"1,234.50", "95", "12,345,678.9012", "999.125", "7,000"});
    while (random.OneIn(2)) random.Mutate(amount, ",.019e- ");
    absl::StrAppend(&text, "\"", amount, "\"\n");
  }
  EXPECT_TRUE(CsvOutcome(spec, text, 4096, false) == CsvOutcome(spec, text, SIZE_MAX, false));
}

TEST(CsvSplitter, CutsChangeNothingInDamagedTables) {
  for (const Openness openness : {Openness::kDeclared, Openness::kNamed}) {
    const DecodeSpec spec = CsvSpec(R"({"k": "text", "n": "number"})", openness);
    for (size_t seed = 0; seed < 3000; ++seed) {
      Random random(seed);
      std::string text(kUntidyTables[seed % std::size(kUntidyTables)]);
      for (size_t i = 0; i <= seed % 8; ++i) random.Mutate(text, ",;\t\"\r\n .0#=\x1A\xFF");
      ASSERT_EQ(CsvOutcome(spec, text, 1 + (seed % 7), false),
                CsvOutcome(spec, text, SIZE_MAX, false))
          << testing::PrintToString(text);
    }
  }
}

}  // namespace
}  // namespace millrace
