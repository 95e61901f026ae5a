#include "core/window/window.h"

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
    Frame frame(schema.types());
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

}  // namespace
}  // namespace millrace
