#include "core/runtime/ingest/ingest_pipeline.h"

#include <gtest/gtest.h>

#include <array>
#include <bit>
#include <random>

#include "absl/strings/str_join.h"
#include "core/formats/common/output/text_encoder.h"
#include "core/storage/packed_rows.h"
#include "native/server/streams/stream_columns.h"

namespace millrace {
namespace {

StreamSpec SpecOfFormat(std::string_view format) {
  return *StreamSpec::Parse(Json::Object(
      {{"format", format}, {"columns", Json::Object({{"a", "number"}, {"b", "text"}})}}));
}

std::string TakeAsText(IngestPipeline& pipeline, const StreamSpec& spec, StreamMetrics& metrics) {
  const WriteBatch batch = pipeline.Take();
  metrics.Add(batch.metrics);
  std::string text;
  for (const auto& [group, packed] : batch.groups)
    text += absl::StrJoin(JsonRows(spec.schema(), group), "");
  return text;
}

TEST(IngestPipeline, GoesOnFromItsPrimerAtAnyByte) {
  const std::pair<std::string_view, std::string_view> inputs[] = {
      {"ndjson", "\xEF\xBB\xBF{\"a\":1,\"b\":\"é\"}\r\nbad\n\n{\"a\":2}"},
      {"json", "[\n  {\"a\": 1,\n   \"b\": \"]\"},\n  {\"a\": 2}\n]\n{\"a\":3} [{\"a\":4}]"},
      {"auto", "hello\nINFO {\"a\":1}\nINFO {\"a\":2}"},
      {"auto", "[\n  {\"a\": 1},\n  {\"a\": 2}\n]\n"},
      {"csv", "b;a\r\n\"x\ny\";1,5\r\nb;a\nz;1,250\nshort\nw;2"},
      {"csv", "1|a,b\n2|c;d\n3|\"e\"\"\"\n"},
  };
  for (const auto& [format, input] : inputs) {
    const StreamSpec spec = SpecOfFormat(format);
    StreamColumns columns(spec);
    IngestPipeline whole(columns, /*resumes=*/false, Splitter::Origin::kFeed);
    ASSERT_TRUE(whole.Add(input, Splitter::Edge::kEnd).ok());
    StreamMetrics expected;
    const std::string rows = TakeAsText(whole, spec, expected);

    for (size_t cut = 0; cut <= input.size(); ++cut) {
      IngestPipeline before(columns, /*resumes=*/false, Splitter::Origin::kFeed);
      IngestPipeline after(columns, /*resumes=*/false, Splitter::Origin::kFeed);
      ASSERT_TRUE(before.Add(input.substr(0, cut), Splitter::Edge::kPause).ok());
      const std::optional<std::string> primer = before.framer().ReaderState();
      ASSERT_TRUE(primer) << input << " cut at " << cut;
      ASSERT_TRUE(after.framer().Resume(*primer).ok());
      ASSERT_TRUE(after.Add(input.substr(cut), Splitter::Edge::kEnd).ok());
      StreamMetrics metrics;
      const std::string first = TakeAsText(before, spec, metrics);
      EXPECT_EQ(first + TakeAsText(after, spec, metrics), rows) << input << " cut at " << cut;
      for (const Counter counter : {Counter::kBadLines, Counter::kSkippedLines, Counter::kBytesIn})
        EXPECT_EQ(metrics.counters[counter], expected.counters[counter])
            << input << " cut at " << cut;
    }
  }
}

TEST(Deduplicator, ForgetsWhatIsUndoneAndRemembersWhatThatPushedOut) {
  const StreamSpec spec = SpecOfFormat("csv");
  StreamColumns columns(spec);
  Deduplicator deduplicator(2);
  const auto admitted = [&](std::string_view text) {
    IngestPipeline pipeline(columns, /*resumes=*/false, Splitter::Origin::kFeed);
    EXPECT_TRUE(pipeline.Add(text, Splitter::Edge::kEnd).ok());
    WriteBatch batch = pipeline.Take();
    batch.RemoveDuplicates(std::array{size_t{0}}, deduplicator);
    return batch.metrics.counters[Counter::kRowsIn];
  };
  EXPECT_EQ(admitted("1,x\n2,x\n"), 2);
  deduplicator.Begin();
  EXPECT_EQ(admitted("2,x\n3,x\n4,x\n5,x\n"), 3);
  deduplicator.Undo();
  EXPECT_EQ(admitted("1,x\n2,x\n"), 0);
  EXPECT_EQ(admitted("5,x\n"), 1);
}

TEST(PackedRows, EveryNumberComesBackBitForBit) {
  constexpr Type kTypes[] = {Type::kNumber};
  const double oddities[] = {kMissing, -0.0,       kInfinity, -kInfinity, 0x1p50,
                             -0x1p52,  0x1p53 + 2, 5e-324,    0.1 + 0.2};
  for (uint32_t seed = 0; seed < 2000; ++seed) {
    std::mt19937_64 random(seed);
    const double scale = std::pow(10, random() % 11);
    const uint64_t spread = uint64_t{1} << (random() % 36);
    const auto base = static_cast<double>(static_cast<int64_t>(random()) >> (10 + (random() % 54)));
    RecordBatch frame(kTypes);
    std::vector<double>& numbers = frame.columns[0]->numbers;
    for (size_t rows = random() % 40; rows > 0; --rows) {
      numbers.push_back(random() % 50 == 0
                            ? oddities[random() % std::size(oddities)]
                            : (base + static_cast<double>(random() % spread)) / scale);
    }
    const std::string packed = PackRows(frame);
    const RecordBatch back = *UnpackRows(packed, kTypes);
    ASSERT_TRUE(std::ranges::equal(back.columns[0]->numbers, numbers, {},
                                   std::bit_cast<uint64_t, double>,
                                   std::bit_cast<uint64_t, double>))
        << "seed " << seed;
    EXPECT_FALSE(UnpackRows(packed.substr(0, packed.size() - 1), kTypes).ok());
  }
}

TEST(PackedRows, PricesTakeTwoBytes) {
  constexpr Type kTypes[] = {Type::kNumber};
  RecordBatch frame(kTypes);
  for (int cents = 0; cents < 50'000; ++cents) frame.columns[0]->numbers.push_back(cents / 100.0);
  frame.columns[0]->numbers[7] = kMissing;
  EXPECT_EQ(PackRows(frame).size(), 14 + (2 * 50'000));
}

}  // namespace
}  // namespace millrace
