#pragma once

#include <memory>
#include <vector>

#include "core/execution/operators/query.h"
#include "native/cli/commands/worker_pool.h"
#include "native/cli/output/printer.h"

namespace millrace {

// Answers one question over all of the input, with a query for each of a crew's threads.
class QueryRun {
 public:
  // All three must outlive the result.
  static absl::StatusOr<std::unique_ptr<QueryRun>> Create(const QuerySpec& question,
                                                          WorkerPool& pool, Printer& printer);

  // Reads to the end, or as far as the question needs. Rows that can be are printed as they come.
  absl::Status Read(Input& input);

  // Prints the rest.
  absl::Status Finish();

 private:
  QueryRun(const QuerySpec& question, WorkerPool& pool, Printer& printer)
      : question_(question), pool_(pool), printer_(printer) {}

  absl::Status PrintChunk(Query& query, uint64_t turn);

  const QuerySpec& question_;
  WorkerPool& pool_;
  Printer& printer_;
  std::vector<std::unique_ptr<Query>> queries_;
  Sequencer printing_;
  uint64_t rows_to_print_ = UINT64_MAX;  // Guarded by `printing_`.
};

}  // namespace millrace
