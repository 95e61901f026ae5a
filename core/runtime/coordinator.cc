#include "core/runtime/coordinator.h"

#include <algorithm>
#include <utility>

#include "core/base/failure.h"

namespace millrace::runtime {

using enum Counter;

Json StreamStats::ToJson(const Schema& schema) const {
  Json workers = Json::Array();
  for (const Counters& counters : per_worker) workers.Push(counters.ToJson());
  Json failures = Json::Array();
  for (const absl::Status& error : errors) failures.Push(FailureToJson(error));
  Json json = total.ToJson(schema);
  if (left_out) {
    json.Add("late", left_out->late);
    json.Add("noTime", left_out->no_time);
  }
  json.Add("perWorker", std::move(workers));
  json.Add("errors", std::move(failures));
  AddWarnings(warnings, json);
  return json;
}

Coordinator::Coordinator(const StreamSpec& spec, const StreamSettings& settings, uint32_t workers)
    : spec_(spec), shares_(workers), position_(settings.start) {}

std::optional<std::vector<Id>> Coordinator::Update(uint32_t worker, Report report) {
  history_.Add({.samples = std::exchange(report.metrics.samples, {}),
                .coverage = std::exchange(report.metrics.coverage, {})});
  if (std::pair(report.position.version, report.position.end_row) >
      std::pair(position_.version, position_.end_row))
    position_ = report.position;
  Share& share = shares_[worker];
  share.report = std::move(report);
  if (!share.report.is_full) return std::nullopt;

  std::vector<Id> changed;
  for (const auto& [window, revision] : share.report.revisions) {
    const auto before = std::ranges::find(share.revisions, window, &Report::Revision::window);
    if (revision != (before == share.revisions.end() ? 0 : before->revision))
      changed.push_back(window);
  }
  share.revisions = share.report.revisions;
  const Counters& counters = share.report.metrics.counters;
  const uint64_t rows = counters[kRowsIn] + counters[kEvicted];
  if (std::exchange(share.rows_revision, rows) == rows && changed.empty()) return std::nullopt;
  return changed;
}

void Coordinator::Lose(uint32_t worker, const Counters& unstored) {
  Share& dead = shares_[worker];
  Counters last = dead.report.metrics.counters;
  last[kLostRows] = std::exchange(last[kRows], 0);
  last[kDroppedBytes] += std::exchange(last[kUnparsedBytes], 0);
  last[kMemoryBytes] = 0;
  last += unstored;
  history_.Add({.bad_values = dead.report.metrics.bad_values});
  dead = {.of_predecessors = last += dead.of_predecessors};
  begin_row_ = position_.begin_row;
}

void Coordinator::NoteError(const absl::Status& error) {
  // A stream that is full time and again must not push out all the others.
  if (IsMemoryFull(error) && !errors_.empty() && IsMemoryFull(errors_.back())) return;
  if (errors_.size() == kMaxSamples) errors_.erase(errors_.begin());
  errors_.push_back(error);
}

std::optional<uint64_t> Coordinator::TakeEviction() {
  // Memory is freed a block at a time, so this aims a little under the limit.
  constexpr double kTarget = 0.9;
  if (!spec_.retention.bytes || shares_.size() == 1) return std::nullopt;

  // What the tables would take without the rows before `begin`, if each were spread evenly.
  const auto bytes_from = [&](uint64_t begin) {
    double bytes = 0;
    for (const Share& share : shares_) {
      const Report& report = share.report;
      if (report.end_row <= std::max(begin, report.begin_row)) continue;
      bytes += static_cast<double>(report.table_bytes) *
               static_cast<double>(report.end_row - std::max(begin, report.begin_row)) /
               static_cast<double>(report.end_row - report.begin_row);
    }
    return bytes;
  };
  const auto allowed = static_cast<double>(*spec_.retention.bytes);
  if (bytes_from(begin_row_) <= allowed) return std::nullopt;
  for (uint64_t enough = position_.end_row; begin_row_ < enough;) {
    const uint64_t middle = begin_row_ + ((enough - begin_row_) / 2);
    bytes_from(middle) <= kTarget* allowed ? enough = middle : begin_row_ = middle + 1;
  }
  return begin_row_;
}

StreamStats Coordinator::Statistics(const Counters& own) const {
  StreamStats stats{history_, {}, errors_};
  stats.total.counters += own;
  for (const Share& share : shares_) {
    const Report& report = share.report;
    Counters& counters = stats.per_worker.emplace_back(share.of_predecessors);
    stats.total.Add({counters += report.metrics.counters, report.metrics.bad_values});
    stats.next_expiry = std::min(stats.next_expiry, report.next_expiry);
    stats.has_restarted |= report.has_restarted;
  }
  if (spec_.query) stats.left_out = shares_[kViewWorker].report.left_out;
  if (spec_.time_column) stats.time = position_.FindClock(*spec_.time_column)->agreed.time;
  return stats;
}

}  // namespace millrace::runtime
