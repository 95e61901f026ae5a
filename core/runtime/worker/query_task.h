#pragma once

#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "core/execution/query_executor.h"
#include "core/runtime/messages.h"

namespace millrace::runtime {

// One worker's part in one call: it scans, and takes part in the exchange after each stage.
//
// Every worker sends to every exchange, if only word that it has failed. So none waits for ever,
// and nothing is left behind by a failure or a cancellation.
class QueryTask {
 public:
  // `outbox` must outlive this. Partial results may come before Start().
  QueryTask(Id call, size_t max_bytes, Outbox& outbox)
      : call_(call), max_bytes_(max_bytes), outbox_(outbox) {}

  // Without a snapshot, the executor has all its input.
  void Start(const RunQuery& query, std::unique_ptr<QueryExecutor> executor,
             std::optional<Snapshot> snapshot);

  bool scanning() const { return snapshot_.has_value(); }
  void Step();

  void Receive(uint32_t from, Partial partial);
  void Cancel();

  bool done() const { return done_; }

 private:
  bool by_hash() const { return executor_->exchange(stage_) == Exchange::kByHash; }

  void SendPartials();
  void MergeIfComplete();
  void SendResult();

  Id call_;
  size_t max_bytes_;
  Outbox& outbox_;
  ResultForm form_ = ResultForm::kRows;
  uint32_t finisher_ = 0;
  std::unique_ptr<QueryExecutor> executor_;
  std::optional<Snapshot> snapshot_;
  absl::Status status_;
  uint32_t stage_ = 0;
  bool awaiting_ = false;                                     // It has sent its own for that stage.
  std::map<uint32_t, std::map<uint32_t, Partial>> received_;  // By stage, and then by worker.
  uint64_t blocks_read_ = 0;
  bool done_ = false;
};

}  // namespace millrace::runtime
