#include "core/storage/table.h"

#include <gtest/gtest.h>

#include "core/vector/record_batch.h"

namespace millrace {
namespace {

// Appends `count` rows, each with its own label.
void AppendLabels(Table& table, size_t count) {
  RecordBatch frame(std::vector{Type::kCategory});
  for (size_t i = 0; i < count; ++i)
    frame.columns[0]->PushString(absl::StrCat("label ", table.end_position() + i));
  frame.ForEachBatch([&](const Batch& batch) { table.Append(batch, 0, kInfinity); });
}

TEST(Table, FreesLabelsWithTheLastSnapshotThatUsesThem) {
  Table table({Type::kCategory}, {.rows = 1000}, std::nullopt, 0);
  AppendLabels(table, 900);
  Snapshot snapshot = table.TakeSnapshot();
  const std::weak_ptr<StringDictionary> labels = snapshot.blocks.front()->columns[0]->labels;
  AppendLabels(table, 50'000);

  EXPECT_EQ(snapshot.CountRows(), 900);
  EXPECT_EQ(snapshot.BatchAt(*snapshot.blocks.front(), 0).column(0).StringAt(3), "label 3");
  snapshot = table.TakeSnapshot();
  EXPECT_EQ(snapshot.CountRows(), 1000);
  EXPECT_TRUE(labels.expired());
}

TEST(Table, GivesBackAllMemoryOnceAnotherWorkerHasTheRows) {
  Table table({Type::kCategory}, {.rows = 1000}, std::nullopt, 0);
  AppendLabels(table, 777);
  table.EvictBefore(777);
  EXPECT_EQ(table.MemoryBytes(), 0);
}

TEST(StringDictionary, TellApartTextsThatShareAKey) {
  using namespace std::string_view_literals;
  StringDictionary labels;
  for (const std::string_view text : {""sv, "\0"sv, "a"sv, "a\0"sv, "eight by"sv, "eight byt"sv}) {
    EXPECT_EQ(labels.Find(text), kMissingCode);
    const uint32_t code = labels.Intern(text);
    EXPECT_EQ(labels[code], text);
    EXPECT_EQ(labels.Intern(text), code);
  }
}

}  // namespace
}  // namespace millrace
