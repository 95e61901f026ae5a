#include <gtest/gtest.h>

#include "tests/support/asking.h"
#include "tests/support/random.h"

namespace millrace {
namespace {

// Partial results will cross between machines, so damage must be an error and never a crash.
TEST(Query, RefusesDamagedPartialResults) {
  Schema schema;
  ASSERT_TRUE(schema.Add("k", Type::kCategory).ok() && schema.Add("x", Type::kNumber).ok());
  RecordBatch frame(schema.types());
  for (int i = 0; i < 900; ++i) {
    frame.columns[0]->PushString(i < 5 ? "few" : "many");
    frame.columns[1]->numbers.push_back(i);
  }

  Random random(1);
  for (
      const char* spec :
      {R"({"sort": "k", "limit": 9})",
       R"json({"by": "k", "agg": {"a": "p50(x)", "b": "approxDistinct(x)", "c": "first(k)", "d": "countDistinct(k)"}})json"}) {
    const SharedPlan plan = PlanOfQuery(Json::Parse(spec).value(), {schema}).value();
    QueryExecutor scan(plan);
    AddRows(scan, frame);
    const std::string partial = scan.TakePartials(1).value().front();
    const auto merges = [&](const std::string& bytes) {
      QueryExecutor merge(plan);
      return MergeAndFinish(merge, {partial, bytes}).ok();
    };

    EXPECT_TRUE(merges(partial));
    for (size_t size = 0; size < partial.size(); size += 1 + (size / 50))
      EXPECT_FALSE(merges(partial.substr(0, size)));
    int refused = 0;
    for (int trial = 0; trial < 2000; ++trial) {
      std::string damaged = partial;
      damaged[random.Below(random.OneIn(2) ? 100 : damaged.size())] =
          static_cast<char>(random.Bits());
      refused += !merges(damaged);
    }
    EXPECT_GT(refused, 100);
  }
}

}  // namespace
}  // namespace millrace
