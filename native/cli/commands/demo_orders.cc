#include "native/cli/commands/demo_orders.h"

#include <cmath>

namespace millrace {

DemoOrders::DemoOrders() {
  using enum Type;
  for (const auto& [name, type] :
       {std::pair("ts", kDate), {"cust", kNumber}, {"price", kNumber}, {"region", kCategory}})
    schema_.Add(name, type).IgnoreError();
}

RecordBatch DemoOrders::Make(size_t rows, double now) {
  RecordBatch frame(schema_.types());
  for (const auto& column : frame.columns) column->Resize(rows);
  Column& regions = *frame.columns[3];
  for (const std::string_view name : {"AMER", "APAC", "EMEA", "LATAM", "OCEANIA"})
    regions.labels->Append(name);

  for (size_t row = 0; row < rows; ++row) {
    // Three fractions from one draw, each squared so that low values are the common ones.
    uint64_t bits = random_();
    const auto skewed = [&bits](double range) {
      const double fraction = static_cast<double>(bits & 0x1FFFFF) / 0x200000;
      bits >>= 21;
      return std::floor(fraction * fraction * range);
    };
    frame.columns[0]->numbers[row] = now;
    frame.columns[1]->numbers[row] = skewed(50'000);
    frame.columns[2]->numbers[row] = (100 + skewed(9'900)) / 100;
    regions.codes[row] = 1 + static_cast<uint32_t>(skewed(regions.labels->size() - 1));
  }
  return frame;
}

}  // namespace millrace
