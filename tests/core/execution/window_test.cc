#include "core/execution/window/window.h"

#include <gtest/gtest.h>

namespace millrace {
namespace {

TEST(Window, KeepsHeldSlicesWhileNewRowsMoveItOn) {
  Schema schema;
  ASSERT_TRUE(schema.Add("t", Type::kNumber).ok());
  const Json options =
      Json::Parse(R"json({"every": 1, "last": 100, "agg": {"sum": "sum(t)"}})json").value();
  const std::unique_ptr<Window> window = Window::Create(options, schema, 0).value();
  const auto add = [&](int from, int to) {
    RecordBatch frame(schema.types());
    for (int time = from; time < to; ++time) frame.columns[0]->numbers.push_back(time);
    frame.ForEachBatch(
        [&](const Batch& batch) { window->Add(batch, Mask::All(batch.size), 0, kInfinity); });
  };

  add(0, 100);
  const Span span = window->spec().SpanOf(window->Hold(), 0, /*complete=*/false);
  add(100, 1000);
  const std::string partial = window->Partial({}, span).value();
  EXPECT_EQ(window->Finish({}, span, 0, std::vector<std::string_view>{partial})
                .value()
                .frame.columns[0]
                ->numbers,
            std::vector{4950.0});

  const uint64_t held_bytes = window->MemoryBytes();
  window->Release();
  EXPECT_LT(window->MemoryBytes(), held_bytes / 5);
}

TEST(Window, RefusesACheckpointWithATimeOrSliceThatCannotBe) {
  Schema schema;
  ASSERT_TRUE(schema.Add("t", Type::kNumber).ok());
  const Json options =
      Json::Parse(R"json({"every": 1, "last": 5, "agg": {"n": "count()"}})json").value();
  const auto create = [&] { return Window::Create(options, schema, 0).value(); };
  const std::unique_ptr<Window> window = create();
  EXPECT_TRUE(create()->Restore(window->Save()).ok());
  RecordBatch frame(schema.types());
  frame.columns[0]->numbers = {7};
  frame.ForEachBatch([&](const Batch& batch) { window->Add(batch, Mask::All(1), 0, kInfinity); });
  const std::string saved = window->Save();
  EXPECT_TRUE(create()->Restore(saved).ok());

  const size_t extent = StartPartial().size();
  const size_t range = extent + sizeof(Extent);
  const size_t slice = range + sizeof(SliceRange) + sizeof(Window::LeftOut);
  for (const size_t word : {extent + 8, range, range + 8, slice}) {
    std::string damaged = saved;
    damaged[word + 7] = 0x7F;
    EXPECT_FALSE(create()->Restore(damaged).ok()) << word;
  }
  EXPECT_FALSE(create()->Restore(saved + saved.substr(slice)).ok()) << "a slice twice";
}

}  // namespace
}  // namespace millrace
