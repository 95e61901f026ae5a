#include "core/storage/table.h"

#include <gtest/gtest.h>

#include "core/vector/record_batch.h"

namespace millrace {
namespace {

// Appends `count` rows, each with its own label.
void AppendLabels(Table& table, size_t count) {
  RecordBatch frame(std::vector{Type::kCategory});
  for (size_t i = 0; i < count; ++i)
    frame.columns[0]->PushString(absl::StrCat("label ", table.end_ordinal() + i));
  frame.ForEachBatch([&](Batch batch) {
    batch.ordinal = table.end_ordinal();
    table.Append(batch, 0, nullptr);
    table.Advance({.end_ordinal = batch.ordinal + batch.size});
  });
}

TEST(Table, FreesLabelsWithTheLastSnapshotThatUsesThem) {
  Table table({Type::kCategory}, {.rows = 1000}, std::nullopt);
  AppendLabels(table, 900);
  Snapshot snapshot = table.TakeSnapshot();
  const std::weak_ptr<StringDictionary> labels = snapshot.blocks.front()->columns[0]->labels;
  AppendLabels(table, 50'000);

  EXPECT_EQ(snapshot.CountRows(), 900);
  EXPECT_EQ(BlockReader().BatchAt(*snapshot.blocks.front(), 0, 4).column(0).StringAt(3), "label 3");
  snapshot = table.TakeSnapshot();
  EXPECT_EQ(snapshot.CountRows(), 1000);
  EXPECT_TRUE(labels.expired());
}

TEST(Table, GivesBackAllMemoryOnceAnotherWorkerHasTheRows) {
  Table table({Type::kCategory}, {.rows = 1000}, std::nullopt);
  AppendLabels(table, 777);
  table.Advance({.end_ordinal = 1777});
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
