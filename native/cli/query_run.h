#pragma once

#include <memory>
#include <string>
#include <vector>

#include "core/engine/shard.h"
#include "core/query/query.h"
#include "native/cli/chunk_reader.h"
#include "native/cli/input_plan.h"
#include "native/cli/printer.h"
#include "native/cli/summary.h"
#include "native/cli/turns.h"

namespace millrace {

// Runs one question over all of the input, on several threads.
//
// Each thread has its own shard, which keeps no rows, and its own query. They
// take chunks in strict rotation, so a file's sums round the same on every run.
class QueryRun {
 public:
  static absl::StatusOr<std::unique_ptr<QueryRun>> Create(const InputPlan& plan,
                                                          const Question& question,
                                                          unsigned threads);

  const DecodeSpec& spec() const { return workers_.front()->shard->spec().decode; }

  // Reads to the end, or as far as the question needs, and prints the answer.
  absl::Status Run(ChunkReader& reader, Printer& printer);

  Summary TakeSummary();

 private:
  struct Worker {
    std::unique_ptr<Shard> shard;
    std::unique_ptr<Query> query;
    std::vector<size_t> unseen_columns;
    std::vector<Summary::Example> examples;
    absl::Status status;
  };

  QueryRun(const InputPlan& plan, const Question& question) : plan_(plan), question_(question) {}

  absl::Status Work(size_t index, ChunkReader& reader, Printer& printer);
  absl::Status PrintChunk(Query& query, uint64_t turn, Printer& printer);
  absl::Status CheckFieldsTurnedUp() const;

  const InputPlan& plan_;
  const Question& question_;
  std::vector<std::unique_ptr<Worker>> workers_;
  Turns reading_;
  Turns printing_;
  uint64_t rows_to_print_ = UINT64_MAX;  // Guarded by `printing_`.
};

}  // namespace millrace
