#include "core/runtime/coordinator.h"

#include <iterator>
#include <utility>

namespace millrace {
namespace {

using enum Counter;

// Runs of one worker this close together are recorded as one.
constexpr double kRunMs = 50;

// Memory is freed a block at a time, so eviction aims a little under keepBytes.
constexpr double kByteTarget = 0.9;

}  // namespace

Coordinator::Coordinator(const StreamSpec& spec, uint32_t workers)
    : spec_(spec), workers_(workers) {}

void Coordinator::Update(uint32_t worker, Report report) {
  for (const Report::Arrival& arrival : std::exchange(report.arrivals, {}))
    RecordRun({arrival.time, worker, arrival.end_position});
  history_.Add({.samples = std::exchange(report.samples, {})});
  newest_time_ = std::max(newest_time_, report.newest_time);
  workers_[worker].report = std::move(report);
}

void Coordinator::RecordRun(const Run& run) {
  if (workers_.size() == 1) return;
  auto place = runs_.end();
  while (place != runs_.begin() && std::prev(place)->time > run.time &&
         std::prev(place)->worker != run.worker)
    --place;
  runs_.insert(place, run);

  // Runs are joined only once they are too old for another worker's to fall between.
  constexpr size_t kUnjoinedRuns = 1024;
  if (runs_.size() < kUnjoinedRuns + 2) return;
  const auto later = runs_.end() - kUnjoinedRuns - 1;
  const auto earlier = std::prev(later);
  if (earlier->worker == later->worker && later->time - earlier->time < kRunMs) {
    earlier->end_position = later->end_position;
    runs_.erase(later);
  }
}

void Coordinator::Lose(uint32_t worker) {
  Worker& dead = workers_[worker];
  Counters last = dead.report.counters;
  last[kLostRows] = std::exchange(last[kRows], 0);
  last[kDroppedBytes] += std::exchange(last[kUnparsedBytes], 0);
  last[kMemoryBytes] = 0;
  dead.of_predecessors += last;
  history_.Add({.bad_values = dead.report.bad_values});
  dead.report = {};
  dead.evict_before = 0;
  std::erase_if(runs_, [&](const Run& run) { return run.worker == worker; });
}

std::vector<Directive> Coordinator::Direct() {
  uint64_t held = 0;
  double held_bytes = 0;  // What the tables will take once earlier directives are obeyed.
  for (const Worker& worker : workers_) {
    const Report& report = worker.report;
    held += worker.rows_held();
    const uint64_t reported = report.counters[kRowsIn] - report.begin_position;
    if (reported > 0)
      held_bytes += static_cast<double>(report.table_bytes) *
                    (static_cast<double>(worker.rows_held()) / static_cast<double>(reported));
  }
  uint64_t keep = std::min(held, spec_.retention.rows.value_or(held));
  const double allowed_bytes = static_cast<double>(spec_.retention.bytes.value_or(UINT64_MAX));
  if (held_bytes > allowed_bytes) {
    keep = std::min(keep, static_cast<uint64_t>(static_cast<double>(held) * kByteTarget *
                                                allowed_bytes / held_bytes));
  }
  EvictOldest(held - keep);

  std::vector<Directive> directives;
  directives.reserve(workers_.size());
  for (const Worker& worker : workers_) directives.push_back({worker.evict_before, newest_time_});
  return directives;
}

void Coordinator::EvictOldest(uint64_t rows) {
  for (; !runs_.empty(); runs_.pop_front()) {
    const Run& run = runs_.front();
    Worker& worker = workers_[run.worker];
    const uint64_t begin = std::max(worker.evict_before, worker.report.begin_position);
    if (run.end_position <= begin) continue;
    const uint64_t evicted = std::min(rows, run.end_position - begin);
    worker.evict_before = begin + evicted;
    rows -= evicted;
    if (worker.evict_before < run.end_position) return;
  }
}

bool Coordinator::settled() const {
  return std::ranges::all_of(workers_, [&](const Worker& worker) {
    const Report& report = worker.report;
    return report.begin_position >= worker.evict_before &&
           (!spec_.retention.ms || report.newest_time == newest_time_);
  });
}

Json Coordinator::Statistics(const Counters& host) const {
  StreamMetrics total = history_;
  total.counters += host;
  Json per_worker = Json::Array();
  for (const Worker& worker : workers_) {
    Counters counters = worker.of_predecessors;
    total.Add({counters += worker.report.counters, worker.report.bad_values});
    per_worker.Push(counters.ToJson());
  }
  Json statistics = total.ToJson(spec_.schema());
  statistics.Add("perWorker", std::move(per_worker));
  return statistics;
}

}  // namespace millrace
