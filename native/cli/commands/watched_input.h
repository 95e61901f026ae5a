#pragma once

#include <set>
#include <span>
#include <string>

#include "native/cli/commands/parallel_reader.h"
#include "native/cli/commands/window_reader.h"
#include "native/cli/input/open_input.h"

namespace millrace {

// What someone who watches is told of one input, while it is read and at its end.
class WatchedInput {
 public:
  // The first three must outlive this. With `on_screen`, troubles are left to each reading.
  WatchedInput(const InputPlan& plan, OpenInput& open, ParallelReader& reader, bool on_screen)
      : plan_(plan), open_(open), reader_(reader), on_screen_(on_screen) {}

  // Adds its rows, faults and troubles. With --strict, a fault also stops it. `facts` matter more
  // than what it has inferred, and so come before that.
  void Describe(bool has_ended, std::span<const std::string> facts, WindowResult& reading);

  // Tells what was skipped, or fails.
  absl::StatusOr<ExitStatus> Conclude();

  // Once, unless --quiet is given.
  void Tell(const std::string& note);

 private:
  const InputPlan& plan_;
  OpenInput& open_;
  ParallelReader& reader_;
  bool on_screen_;
  std::set<std::string> told_;
  bool told_of_unseen_ = false;
  size_t warnings_told_ = 0;
};

}  // namespace millrace
