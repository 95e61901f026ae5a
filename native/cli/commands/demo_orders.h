#pragma once

#include <random>

#include "core/execution/result.h"

namespace millrace {

// Made-up orders: a time, one of 50,000 customers, a price and one of five regions.
class DemoOrders {
 public:
  DemoOrders();

  const Schema& schema() const { return schema_; }

  RecordBatch Make(size_t rows, double now);

 private:
  Schema schema_;
  std::mt19937_64 random_;
};

}  // namespace millrace
