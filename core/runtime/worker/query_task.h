#pragma once

#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "core/execution/query_executor.h"
#include "core/runtime/messages.h"

namespace millrace::runtime {

// What a query may hold on one worker at the moment.
struct QueryLimits {
  uint64_t of_part = UINT64_MAX;   // While every worker has a part of it.
  uint64_t of_whole = UINT64_MAX;  // Once it has all come to this one.
};

// One worker's part in one call: it scans, and takes part in the exchange after each stage. It
// works only in Step(), so that input goes on in between.
//
// Every worker sends to every exchange, if only word that it has failed. So none waits for ever,
// and nothing is left behind by a failure or a cancellation.
class QueryTask {
 public:
  // `outbox` must outlive this. Partial results may come before Start().
  QueryTask(Id call, Outbox& outbox) : call_(call), outbox_(outbox) {}

  // Without a snapshot, the executor has all its input.
  void Start(const RunQuery& query, std::unique_ptr<QueryExecutor> executor,
             std::optional<Snapshot> snapshot);

  // A step may be taken while either holds. Only a scan can go on for long, and grow as it does.
  bool scanning() const { return phase_ == Phase::kScanning && status_.ok(); }
  bool finishing() const;
  void Step(const QueryLimits& limits);

  void Receive(uint32_t from, Partial partial);
  void Cancel();

  bool done() const { return phase_ == Phase::kDone; }
  uint64_t MemoryBytes() const { return executor_bytes_ + received_bytes_; }

 private:
  enum class Phase : uint8_t { kUnstarted, kScanning, kSending, kMerging, kEnding, kDone };

  bool by_hash() const { return executor_->exchange(stage_) == Exchange::kByHash; }

  void Scan();
  void SendPartials();
  void MergeNext(uint64_t max_bytes);
  void EndStage();
  void SendResult();

  Id call_;
  Outbox& outbox_;
  ResultForm form_ = ResultForm::kRows;
  uint32_t finisher_ = 0;
  std::unique_ptr<QueryExecutor> executor_;
  std::optional<Snapshot> snapshot_;
  absl::Status status_;
  Phase phase_ = Phase::kUnstarted;
  uint32_t stage_ = 0;
  std::map<std::pair<uint32_t, uint32_t>, Partial> received_;  // By stage, and then by worker.
  uint32_t merged_ = 0;                                        // Of this stage's.
  uint64_t received_bytes_ = 0;
  uint64_t executor_bytes_ = 0;
  uint64_t blocks_read_ = 0;
};

}  // namespace millrace::runtime
