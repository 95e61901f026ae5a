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

// One worker's part in one call: it runs an executor, and takes part in its exchanges. It works
// only in Step(), so that input goes on in between.
//
// Every worker sends to every exchange, if only word that it has failed. So none waits for ever,
// and nothing is left behind by a failure or a cancellation.
class QueryTask {
 public:
  // `outbox` must outlive this. Partial results may come before Start().
  QueryTask(Id call, Outbox& outbox) : call_(call), outbox_(outbox) {}

  void Start(const RunQuery& query, std::unique_ptr<QueryExecutor> executor);

  // For a plan whose rows are all on this worker, and which no other has heard of.
  void StartAlone(const ViewRead& how, std::unique_ptr<QueryExecutor> executor);

  // For what a call that gives its share adds to its partial results.
  Share& share() { return share_; }

  // A step may be taken while either holds. Only a scan, or what has taken more than one step
  // since an exchange, can go on for long and grow as it does.
  bool scanning() const {
    return phase_ == Phase::kRunning && is_long_ && executor_->status().ok();
  }
  bool finishing() const;
  void Step(const QueryLimits& limits);

  void Receive(uint32_t from, Partial partial);
  void Cancel();

  bool done() const { return phase_ == Phase::kDone; }
  uint64_t MemoryBytes() const { return executor_bytes_ + received_bytes_; }

  // Once it is done: its executor, if that waits for rows.
  std::unique_ptr<QueryExecutor> TakeWaiting() { return std::move(executor_); }

 private:
  enum class Phase : uint8_t { kUnstarted, kRunning, kMerging, kDone };

  bool is_finisher() const { return finisher_ == outbox_.from; }
  bool gives_share() const { return sharing_ != nullptr && !sharing_->merges(); }
  bool has_peers() const { return outbox_.workers > 1 && !is_alone_; }

  void Run();
  void SendPartials();
  void ExchangeWithParts();
  void MergeNext(uint64_t max_bytes);
  void EndExchange();
  void SendResult();

  Id call_;
  Outbox& outbox_;
  ResultForm form_ = ResultForm::kRows;
  uint32_t finisher_ = 0;
  bool is_fed_ = false;
  bool is_alone_ = false;
  SharingPtr sharing_;
  Share share_;
  size_t part_exchanges_ = 0;
  std::unique_ptr<QueryExecutor> executor_;
  bool is_cancelled_ = false;
  Phase phase_ = Phase::kUnstarted;
  bool is_long_ = false;
  bool has_whole_ = false;  // The last exchange brought everything here.
  uint32_t exchange_ = 0;
  std::map<std::pair<uint32_t, uint32_t>, Partial> received_;  // By exchange, and then by worker.
  uint32_t merged_ = 0;                                        // Of this exchange's.
  uint64_t received_bytes_ = 0;
  uint64_t executor_bytes_ = 0;
  uint64_t blocks_read_ = 0;  // By the others.
};

}  // namespace millrace::runtime
