#pragma once

#include <map>

#include "core/runtime/memory_budget.h"
#include "core/runtime/worker/query_task.h"

namespace millrace::runtime {

// Shares one worker's time and memory among its queries.
//
// All the queries of an engine, with the copies that they make, fit in one query's limit and what
// is free of `memoryBytes`. So that they need not fail for each other's sake, a scan that has grown
// large waits for any older query that has too.
class QueryScheduler {
 public:
  // The last two must outlive this.
  QueryScheduler(uint64_t query_bytes, const MemoryBudget& budget, Outbox& outbox)
      : query_bytes_(query_bytes), budget_(budget), outbox_(outbox) {}

  // It is made if it is new.
  QueryTask& TaskOf(Id call);
  void Cancel(Id call);
  void Clear() { tasks_.clear(); }

  // Of a call that ended with its query waiting for rows. Null for any other.
  std::unique_ptr<QueryExecutor> TakeWaiting(Id call);

  QueryLimits LimitsOf(Id call) const;

  // A step is one of the oldest query that is finishing, and one of the next scan in turn.
  bool busy() const { return NextToFinish() != 0 || NextToScan() != 0; }
  void Step();

 private:
  // These give 0 if there is none.
  Id NextToFinish() const;
  Id NextToScan() const;
  void StepOf(Id call);

  uint64_t query_bytes_;
  const MemoryBudget& budget_;
  Outbox& outbox_;
  std::map<Id, QueryTask> tasks_;
  std::map<Id, std::unique_ptr<QueryExecutor>> waiting_;
  Id last_scanned_ = 0;
};

}  // namespace millrace::runtime
