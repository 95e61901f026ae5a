#pragma once

#include <cstdio>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "core/execution/result.h"

namespace millrace {

// Writes and flushes. It fails as a Printer does.
absl::Status WriteAll(std::FILE* out, const std::vector<std::string>& parts);

// Says which column of `later` an output that has begun with `earlier` has no place for.
absl::Status CheckSameColumns(const Schema& earlier, const Schema& later, bool minds_types);

// Writes results out. Their columns may change, as far as the format can follow.
class Printer {
 public:
  // `format` is "table", or the name of a writable one. Failing to write gives Closed if the
  // reader has gone, and otherwise BadInput.
  static std::unique_ptr<Printer> Create(std::string_view format, std::FILE* out,
                                         bool keeps_formulas);

  virtual ~Printer() = default;

  // Prints the first `rows`.
  virtual absl::Status Print(const Result& result, size_t rows) = 0;

  // Whether it must know every column before its first row.
  virtual bool has_fixed_columns() const { return true; }

  virtual absl::Status Finish() { return absl::OkStatus(); }
};

}  // namespace millrace
