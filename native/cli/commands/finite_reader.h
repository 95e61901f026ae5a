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
  FiniteReader(const InputPlan& plan, Input& input) : plan_(plan), spool_(input) {}

  // Gives the last reading, which has gone as far as `hooks` let it. What stopped it is `outcome`.
  absl::StatusOr<std::unique_ptr<ParallelReader>> ReadUntilSettled(
      const ParallelReader::Settings& settings, const ParallelReader::Hooks& hooks,
      absl::Status& outcome);

  // For a last reading of the caller's own, from the start.
  absl::StatusOr<Input*> Rewind();

  // The reading that is under way.
  ParallelReader& current() { return *current_; }

 private:
  bool MustReadAgain(ParallelReader& reader) const;

  const InputPlan& plan_;
  Spool spool_;
  ParallelReader* current_ = nullptr;
};

}  // namespace millrace
