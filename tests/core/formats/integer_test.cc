// What only results can hold, and so no input can reach: integers of 128 bits.

#include <gtest/gtest.h>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "core/base/text/number_text.h"
#include "core/formats/common/output/encoder.h"
#include "core/formats/common/output/text_encoder.h"
#include "core/storage/packed_rows.h"
#include "tests/support/random.h"

namespace millrace {
namespace {

Schema TotalOf(Type type) {
  Schema schema;
  EXPECT_TRUE(schema.Add("total", type).ok());
  return schema;
}

// Text that is no integer stands for a missing one.
absl::StatusOr<std::string> WrittenAs(std::string_view format, Type type,
                                      std::initializer_list<std::string_view> values) {
  const Schema schema = TotalOf(type);
  const RecordBatch rows(schema.types());
  for (const std::string_view value : values) rows.columns[0]->PushInteger(ParseInteger(value));
  const std::unique_ptr<Encoder> encoder = Encoder::Create(*Format::Find(format), schema);
  Messages out;
  encoder->Begin(out);
  MR_RETURN_IF_ERROR(encoder->Write(rows, out));
  return absl::StrJoin(out, "");
}

TEST(HugeInt, TextHasEveryDigit) {
  constexpr std::string_view kLeast = "-170141183460469231731687303715884105728";
  EXPECT_EQ(*WrittenAs("csv", Type::kHugeInt, {kLeast}), absl::StrCat("total\n", kLeast, "\n"));
  EXPECT_EQ(*WrittenAs("ndjson", Type::kHugeInt, {kLeast, ""}),
            absl::StrCat(R"({"total":)", kLeast, "}\n", R"({"total":null})", "\n"));
}

TEST(HugeInt, ABinaryFormatTakesWhatFitsAndNamesTheRest) {
  EXPECT_EQ(*WrittenAs("vectro", Type::kHugeInt, {"-9223372036854775808", ""}),
            *WrittenAs("vectro", Type::kInteger, {"-9223372036854775808", ""}));
  EXPECT_TRUE(WrittenAs("arrow", Type::kHugeInt, {std::string(38, '9')}).ok());
  for (const auto& refused : {WrittenAs("vectro", Type::kHugeInt, {"9223372036854775808"}),
                              WrittenAs("arrow", Type::kHugeInt, {"-1" + std::string(38, '0')})})
    EXPECT_TRUE(absl::StrContains(refused.status().message(), "'total'"));
}

TEST(PackedRows, EveryIntegerComesBack) {
  for (uint64_t seed = 0; seed < 2000; ++seed) {
    Random random(seed);
    const bool huge = random.OneIn(2);
    const Schema schema = TotalOf(huge ? Type::kHugeInt : Type::kInteger);
    const UInt128 base = (UInt128{random.Bits()} << 64 | random.Bits()) >> random.Below(128);
    const size_t narrowing = random.Below(64);
    const RecordBatch rows(schema.types());
    for (size_t left = random.Below(20); left > 0; --left) {
      const auto value = static_cast<Int128>(base - (random.Bits() >> narrowing));
      rows.columns[0]->PushInteger(
          random.OneIn(9) ? std::nullopt
                          : std::optional<Int128>(huge ? value : static_cast<int64_t>(value)));
    }
    const std::string packed = PackRows(rows);
    ASSERT_EQ(JsonRows(schema, *UnpackRows(packed, schema.types())), JsonRows(schema, rows))
        << "seed " << seed;
    EXPECT_FALSE(UnpackRows(packed.substr(0, packed.size() - 1), schema.types()).ok());
  }
}

TEST(PackedRows, NearbyIdsTakeTwoBytes) {
  const RecordBatch rows(TotalOf(Type::kInteger).types());
  for (int64_t below = 0; below < 50'000; ++below) rows.columns[0]->PushInteger(INT64_MAX - below);
  EXPECT_EQ(PackRows(rows).size(), 13 + (2 * 50'000));
}

}  // namespace
}  // namespace millrace
