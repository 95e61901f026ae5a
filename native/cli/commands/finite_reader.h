#pragma once

#include <memory>

#include "native/cli/commands/parallel_reader.h"
#include "native/cli/input/spool.h"

namespace millrace {

// Reads an input again for as long as its later rows change how the earlier ones should be read.
// A column only ever moves to a more general type, so that is once for most inputs, and at most a
// few times for any.
class FiniteReader {
 public:
  // Both must outlive this.
  FiniteReader(const InputPlan& plan, Spool& spool) : plan_(plan), spool_(spool) {}

  // Otherwise an input whose columns cannot change is not kept for another reading.
  void SetKeepsInput(bool keeps_input) { keeps_input_ = keeps_input; }

  // Gives the last reading, which has gone as far as `hooks` let it. What stopped it is `outcome`.
  absl::StatusOr<std::unique_ptr<ParallelReader>> ReadUntilSettled(
      const ParallelReader::Settings& settings, const ParallelReader::Hooks& hooks,
      absl::Status& outcome);

  // The steps of that, for a caller that has more to do between readings.
  absl::StatusOr<std::unique_ptr<ParallelReader>> Read(const ParallelReader::Settings& settings,
                                                       ParallelReader::Hooks hooks,
                                                       absl::Status& outcome);
  bool MustReadAgain(ParallelReader& reader) const;
  absl::Status Rewind();

  Spool& spool() { return spool_; }

  // The reading that is under way.
  ParallelReader& current() { return *current_; }

 private:
  const InputPlan& plan_;
  Spool& spool_;
  bool keeps_input_ = false;
  ParallelReader* current_ = nullptr;
};

}  // namespace millrace
