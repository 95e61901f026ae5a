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

// Writes results out. Those given to one printer must have the same columns.
class Printer {
 public:
  // `format` is "table", or the name of a writable one. Failing to write gives Closed if the
  // reader has gone, and otherwise BadInput.
  static std::unique_ptr<Printer> Create(std::string_view format, std::FILE* out);

  virtual ~Printer() = default;

  // Prints the first `rows`.
  virtual absl::Status Print(const Result& result, size_t rows) = 0;

  virtual absl::Status Finish() { return absl::OkStatus(); }
};

}  // namespace millrace
