#pragma once

#include <algorithm>
#include <cstdint>
#include <deque>
#include <vector>

#include "core/base/json.h"
#include "core/runtime/report.h"
#include "core/runtime/stream_spec.h"

namespace millrace {

// Makes one stream of its shards: holds its limits over all workers together,
// and adds up their statistics. It sees only their reports.
//
// A shard applies the limits to its own rows at once, which can only keep too
// many. The coordinator knows the order in which rows arrived, and so can tell
// each shard which more to evict.
class Coordinator {
 public:
  // `spec` must outlive this.
  Coordinator(const StreamSpec& spec, uint32_t workers);

  void Update(uint32_t worker, Report report);

  // Writes off a dead worker's rows. Its successor starts from nothing.
  void Lose(uint32_t worker);

  // What each worker should be told now.
  std::vector<Directive> Direct();

  // Whether by their last reports the workers hold nothing that should have gone.
  bool settled() const;

  // `host` has what was counted outside the workers.
  Json Statistics(const Counters& host) const;

  double newest_time() const { return newest_time_; }

 private:
  struct Worker {
    uint64_t rows_held() const {
      return report.counters[Counter::kRowsIn] - std::max(report.begin_position, evict_before);
    }

    Report report;
    uint64_t evict_before = 0;
    Counters of_predecessors;
  };

  // Rows that came to one worker, up to `end_position`, no later than `time`.
  struct Run {
    double time;
    uint32_t worker;
    uint64_t end_position;
  };

  void RecordRun(const Run& run);
  void EvictOldest(uint64_t rows);

  const StreamSpec& spec_;
  std::vector<Worker> workers_;
  std::deque<Run> runs_;  // Oldest first.
  double newest_time_ = -kInfinity;
  StreamMetrics history_;  // The samples, and the bad values of workers that died.
};

}  // namespace millrace
