#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "core/runtime/messages.h"

namespace millrace::runtime {

// A stream's statistics, as of its workers' last reports.
struct StreamStats {
  // As users see them.
  Json ToJson(const Schema& schema) const;

  StreamMetrics total;
  std::vector<Counters> per_worker;
  std::vector<absl::Status> errors;
  std::vector<Warning> warnings;
  std::optional<LeftOutRows> left_out;  // By its query, if it has one.
  bool has_restarted = false;           // Its standing query has, and so lacks some rows.
  double time = -kInfinity;             // As agreed, by the time column.
  double next_expiry = kInfinity;       // The time that would free some memory.
};

// The engine's view of a stream's shards, from their reports alone.
class Coordinator {
 public:
  // `spec` must outlive this.
  Coordinator(const StreamSpec& spec, const StreamSettings& settings, uint32_t workers);

  // Gives the windows that have changed if they or the rows have, and otherwise nothing.
  std::optional<std::vector<Id>> Update(uint32_t worker, Report report);

  // Writes off a dead worker's rows, and `unstored` that it had been dealt. Its successor starts
  // from nothing.
  void Lose(uint32_t worker, const Counters& unstored);

  void NoteError(const absl::Status& error);

  // If more rows must go to hold all workers together to `keepBytes`: the first that is to stay.
  // A worker holds its own rows to that at once, which can only keep too many.
  std::optional<uint64_t> TakeEviction();

  uint64_t begin_row() const { return begin_row_; }

  // The latest that any has reported.
  const StreamPosition& position() const { return position_; }

  // `own` has what was counted outside the workers.
  StreamStats Statistics(const Counters& own) const;

 private:
  struct Share {
    Report report;
    Counters of_predecessors;
    uint64_t rows_revision = 0;  // These two are as of the last full report.
    std::vector<Report::Revision> revisions;
  };

  const StreamSpec& spec_;
  std::vector<Share> shares_;
  StreamPosition position_;
  uint64_t begin_row_ = 0;  // As last ordered.
  StreamMetrics history_;   // The samples and coverage, and the bad values of workers that died.
  std::vector<absl::Status> errors_;
};

}  // namespace millrace::runtime
