#pragma once

#include <functional>
#include <optional>

#include "native/cli/commands/finite_reader.h"
#include "native/cli/input/open_input.h"
#include "native/cli/output/progress_bar.h"

namespace millrace {

// All the readings of one input that a command makes, and what it tells the user of them.
class InputRun {
 public:
  // All three must outlive this. `spool` is of `open`.
  InputRun(const InputPlan& plan, OpenInput& open, Spool& spool)
      : plan_(plan), open_(open), finite_(plan, spool) {}

  FiniteReader& finite() { return finite_; }

  // Reads without printing, so that the columns are known before the first row goes out. It stops
  // after `limit` rows, or if the input turns out to be live, and says whether it came to the end.
  absl::StatusOr<bool> LookAhead(uint64_t limit, bool has_fixed_columns);

  void ShowProgress();
  void HideProgress() { progress_.reset(); }

  // Fails if the input does not suit the question, or was misread.
  absl::Status Review(ParallelReader& reader);

  // For a reading that a limit cut short, whose missing fields may be yet to come.
  void ReviewPart(ParallelReader& reader, std::string_view limit_name) const;

  // Tells what was inferred and skipped.
  ExitStatus Conclude(ParallelReader& reader) const;

 private:
  const InputPlan& plan_;
  OpenInput& open_;
  FiniteReader finite_;
  std::optional<ProgressBar> progress_;
};

// Passes on the rows of each chunk in the order of the input, until `wanted` are left no more.
class RowRelay {
 public:
  using Receiver = std::function<absl::Status(const Result& result, size_t rows)>;

  // `wanted` must outlive this, and is counted down.
  RowRelay(Receiver receiver, uint64_t& wanted) : receiver_(std::move(receiver)), wanted_(wanted) {}

  // For one reading.
  ParallelReader::Hooks MakeHooks();

  absl::Status Pass(const Result& result);

 private:
  Receiver receiver_;
  uint64_t& wanted_;
  Turnstile turns_;  // Which guards `wanted_`.
};

}  // namespace millrace
