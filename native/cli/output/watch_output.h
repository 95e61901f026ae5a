#pragma once

#include <memory>
#include <string_view>

#include "native/cli/commands/window_reader.h"

namespace millrace {

// Where `millrace watch` puts its readings. It fails as a Printer does.
class WatchOutput {
 public:
  // A dashboard that is redrawn in place. `signals` must outlive it.
  static std::unique_ptr<WatchOutput> OnScreen(Signals& signals);

  // Each reading that differs from the one before, in a format of --output.
  static std::unique_ptr<WatchOutput> AsText(std::string_view format, bool keeps_formulas);

  virtual ~WatchOutput() = default;

  // The slices that it can show of each group.
  virtual size_t slices() const { return 0; }

  virtual absl::Status Show(const WindowResult& reading) = 0;

  // Leaves this reading for good.
  virtual absl::Status Finish(const WindowResult& reading) = 0;
};

}  // namespace millrace
