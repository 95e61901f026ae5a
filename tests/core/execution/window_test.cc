#include "core/execution/window/window.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/support/asking.h"

namespace millrace {
namespace {

class WindowOfTimes : public testing::Test {
 protected:
  WindowOfTimes() { EXPECT_TRUE(table_.schema.Add("t", Type::kNumber).ok()); }

  SharedPlan Plan(std::string_view aggregate) const {
    const Json aggregates = Json::Object({{"value", aggregate}});
    return PlanOfReading(Json::Object({{"every", 1}, {"last", 100}, {"agg", aggregates}}), table_);
  }

  void AddTimes(Window& window, int from, int to) {
    RecordBatch rows(table_.schema.types());
    for (int time = from; time < to; ++time) rows.columns[0]->numbers.push_back(time);
    AddRows(window, rows, 0, agreed_);
  }

  WindowTime now() const { return {agreed_.time, 0, 0}; }

 private:
  TableInfo table_{.time_column = 0};
  AgreedTime agreed_;
};

TEST_F(WindowOfTimes, AReadingIsOfItsOwnMomentWhileNewRowsMoveTheWindowOn) {
  const SharedPlan plan = Plan("sum(t)");
  Window window(plan);
  AddTimes(window, 0, 100);
  QueryExecutor reading(plan, window, now());
  AddTimes(window, 100, 1000);
  EXPECT_EQ(reading.Finish().value().frame.columns[0]->numbers, std::vector{4950.0});
}

TEST_F(WindowOfTimes, RefusesACheckpointWithATimeOrSliceThatCannotBe) {
  const SharedPlan plan = Plan("count()");
  Window window(plan);
  EXPECT_TRUE(Window(plan).Restore(window.Save()).ok());
  AddTimes(window, 7, 8);
  const std::string saved = window.Save();
  EXPECT_TRUE(Window(plan).Restore(saved).ok());

  const size_t earliest = 1;
  const size_t gap_end = earliest + sizeof(double) + sizeof(LeftOutRows) + sizeof(uint64_t);
  const size_t slice = gap_end + sizeof(double) + sizeof(uint8_t) + sizeof(uint32_t);
  for (const size_t word : {earliest, gap_end, slice}) {
    std::string damaged = saved;
    damaged[word + 7] = 0x7F;
    EXPECT_FALSE(Window(plan).Restore(damaged).ok()) << word;
  }
  EXPECT_FALSE(Window(plan).Restore(saved + saved.substr(slice)).ok()) << "a slice twice";
  EXPECT_THAT(Window(plan).Restore("\4" + saved.substr(1)).message(),
              testing::HasSubstr("format 4"));
}

// These states have one size, so only their tags tell them apart.
TEST_F(WindowOfTimes, RefusesTheStateOfAnotherAggregate) {
  Window least(Plan("min(t)"));
  AddTimes(least, 0, 3);
  EXPECT_TRUE(Window(Plan("min(t)")).Restore(least.Save()).ok());
  EXPECT_FALSE(Window(Plan("count(t)")).Restore(least.Save()).ok());
}

}  // namespace
}  // namespace millrace
