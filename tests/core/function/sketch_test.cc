#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "core/base/hash.h"
#include "core/function/sketch/distinct_sketch.h"
#include "core/function/sketch/quantile_sketch.h"
#include "tests/support/random.h"

namespace millrace {
namespace {

TEST(DistinctSketch, HasItsStatedErrorOverTheWholeRange) {
  constexpr int kTrials = 100;
  for (const int count : {300, 3000, 10'000, 100'000}) {
    double bias = 0;
    double squares = 0;
    for (int trial = 0; trial < kTrials; ++trial) {
      DistinctSketch sketch;
      for (int i = 0; i < count; ++i) sketch.Add(HashNumber((1e6 * trial) + i));
      const double error = (sketch.Estimate() / count) - 1;
      bias += error / kTrials;
      squares += error * error / kTrials;
      ASSERT_LE(sketch.HeapBytes(), 4096);
    }
    EXPECT_LT(std::abs(bias), 0.005) << count;
    EXPECT_LT(std::sqrt(squares), 0.019) << count;
  }
}

TEST(DistinctSketch, IsSmallAndExactForFewValues) {
  DistinctSketch sketch;
  for (int i = 0; i < 1000; ++i) sketch.Add(HashNumber(i % 10));
  EXPECT_EQ(sketch.Estimate(), 10);
  EXPECT_LE(sketch.HeapBytes(), 64);
}

TEST(QuantileSketch, IsWithinOnePercentAndMergesExactly) {
  Random random(1);
  for (const double scale : {1e-320, 1e-3, 1.0, 1e300}) {
    for (const size_t count : {1, 100, 129, 5000}) {
      std::vector<double> values(count);
      QuantileSketch whole;
      std::array<QuantileSketch, 3> parts;
      for (double& value : values) {
        value =
            random.OneIn(20) ? 0 : scale * (random.Fraction() - 0.2) / (random.Fraction() + 1e-4);
        whole.Add(value);
        parts[random.Below(2) * random.Below(3)].Add(value);
      }
      parts[1].Merge(parts[0]);
      parts[1].Merge(parts[2]);
      std::ranges::sort(values);

      double previous = values.front();
      for (size_t percent = 0; percent <= 100; ++percent) {
        const double truth = values[std::max<size_t>(((percent * count) + 99) / 100, 1) - 1];
        const double estimate = whole.Quantile(static_cast<double>(percent) / 100);
        EXPECT_LE(std::abs(estimate - truth), std::abs(truth) * 0.01)
            << scale << " " << count << " " << percent;
        EXPECT_EQ(parts[1].Quantile(static_cast<double>(percent) / 100), estimate);
        EXPECT_GE(estimate, std::exchange(previous, estimate));
      }
      EXPECT_EQ(previous, values.back());
    }
  }
}

TEST(QuantileSketch, TakesInfinities) {
  QuantileSketch sketch;
  for (int i = 0; i < 300; ++i) sketch.Add(i % 3 == 0 ? -kInfinity : kInfinity);
  EXPECT_EQ(sketch.Quantile(0.2), -kInfinity);
  EXPECT_EQ(sketch.Quantile(0.5), kInfinity);
}

}  // namespace
}  // namespace millrace
