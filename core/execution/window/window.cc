#include "core/execution/window/window.h"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

namespace millrace {

Window::Window(std::shared_ptr<const QueryPlan> plan)
    : whole_plan_(std::move(plan)),
      plan_(std::get<LogicalWindow>(whole_plan_->root.Find<LogicalWindow>()->op)),
      slicing_(plan_.slicing),
      filters_(whole_plan_->root.Find<LogicalWindow>()->inputs.front(), context_),
      aggregator_(plan_.aggregate, context_),
      tree_(aggregator_),
      limiter_(plan_.max_groups) {
  if (slicing_.running()) range_ = slicing_.EndingWith(0);
}

// Gives the rows that pass the filters.
Mask Window::Prepare(Batch batch, Mask rows, double arrival_time) {
  filters_.Apply(batch, rows);
  if (!rows.Empty()) aggregator_.SetBatch(batch, rows, arrival_time);
  return rows;
}

void Window::Add(const Batch& batch, const Mask& rows, double arrival_time) {
  if (rows.Empty()) return;
  AdvanceTo(arrival_time);
  AddToSlice(slicing_.SliceOf(arrival_time), Prepare(batch, rows, arrival_time));
}

void Window::Add(const Batch& batch, const Mask& rows, const TimedRows& timed) {
  const Mask wanted = Prepare(batch, rows, kMissing);
  const Mask dated = rows & timed.dated;
  const Bounds bounds = dated == timed.dated ? timed.bounds : FindBounds(timed.times, dated);
  earliest_time_ = std::min(earliest_time_, bounds.min);
  if (slicing_.running()) return AddToSlice(0, wanted);  // A total needs no time.

  if (dated != rows) left_out_.no_time += (wanted ^ (wanted & (dated | timed.future))).Count();
  if (bounds.empty()) return;
  const int64_t slice = slicing_.SliceOf(bounds.min);
  if (bounds.max >= slicing_.EndOf(slice) || !timed.ahead.Empty())
    return AddByTime(batch, dated, wanted & dated, timed);
  MoveTo(slice);
  AddToSlice(slice, wanted & dated);
}

// Takes each run of rows in one slice in turn, so that which rows are late or overflow does not
// depend on where batches end. A row that is ahead is a run by itself.
void Window::AddByTime(const Batch& batch, const Mask& dated, const Mask& usable,
                       const TimedRows& timed) {
  std::optional<int64_t> slice;
  size_t run_begin = 0;
  Bounds run_times;  // From the slice's start to its end.
  const auto add_run = [&](size_t run_end) {
    if (slice) AddToSlice(*slice, usable & Mask::Range(run_begin, run_end));
  };
  const bool any_ahead = !timed.ahead.Empty();
  auto ruling = timed.rulings.begin();
  dated.ForEach([&](size_t row) {
    const double time = timed.times[row];
    const bool ahead = any_ahead && timed.ahead.Has(row);
    if (time >= run_times.min && time < run_times.max && !ahead) return;
    add_run(row);
    run_begin = row;
    slice = slicing_.SliceOf(time);
    for (; ruling != timed.rulings.end() && ruling->ordinal <= batch.ordinal + row; ++ruling)
      AdvanceTo(ruling->time);
    if (!ahead) MoveTo(*slice);
    run_times = ahead ? Bounds() : Bounds{slicing_.StartOf(*slice), slicing_.EndOf(*slice)};
  });
  add_run(batch.size);
}

void Window::AddToSlice(int64_t slice, const Mask& rows) {
  if (rows.Empty()) return;
  if (slice < range_.first) {
    left_out_.late += rows.Count();
    return;
  }
  ++revision_;
  if (std::exchange(folding_into_, slice) != slice) aggregator_.ChangeTable();
  size_t refused = 0;
  tree_.Modify(slice, [&](AggregateHashTable& groups) {
    refused = aggregator_.Fold(rows, groups,
                               [&](std::string_view key) { return limiter_.Admit(key, slice); });
  });
  left_out_.overflow += refused;
  if (slice <= range_.last) return;
  Waiting& waiting = waiting_[slice];
  waiting = {waiting.rows + rows.Count() - refused, revision_};
  if (waiting_.size() > kMaxWaitingSlices) DropStaleWaitingSlices();
}

// The quarter that has gone longest without a row. A jump that is about to count has had the
// latest.
void Window::DropStaleWaitingSlices() {
  std::vector<double> revisions;
  revisions.reserve(waiting_.size());
  for (const auto& [slice, waiting] : waiting_)
    revisions.push_back(static_cast<double>(waiting.revision));
  std::ranges::sort(revisions);
  std::erase_if(waiting_, [&](const auto& entry) {
    const auto& [slice, waiting] = entry;
    if (static_cast<double>(waiting.revision) >= revisions[revisions.size() / 4]) return false;
    left_out_.overflow += waiting.rows;
    limiter_.Retire(tree_.slices().at(slice), slice);
    tree_.Drop(slice);
    return true;
  });
}

void Window::AdvanceTo(double agreed_time) {
  if (agreed_time == -kInfinity) return;
  earliest_time_ = std::min(earliest_time_, agreed_time);
  MoveTo(slicing_.SliceOf(agreed_time));
}

void Window::MoveTo(int64_t slice) {
  if (slice <= range_.last) return;
  ++revision_;
  range_ = slicing_.EndingWith(slice);
  waiting_.erase(waiting_.begin(), waiting_.upper_bound(slice));
  const SliceTree::Slices& slices = tree_.slices();
  for (auto it = slices.begin(); it != slices.end() && it->first < range_.first; ++it)
    limiter_.Retire(it->second, it->first);
  tree_.DropBefore(range_.first);
}

void Window::Shed(double time) {
  tree_.DropMerges();
  const SliceTree::Slices& slices = tree_.slices();
  if (slicing_.running() || slices.empty() || !(std::abs(time) <= kMaxTime)) return;
  const int64_t first = slicing_.EndingWith(slicing_.SliceOf(time)).first;
  if (slices.begin()->first >= first) return;
  ++revision_;
  for (auto it = slices.begin(); it != slices.end() && it->first < first; ++it)
    limiter_.Retire(it->second, it->first);
  waiting_.erase(waiting_.begin(), waiting_.lower_bound(first));
  tree_.DropBefore(first);
  folding_into_.reset();
}

uint64_t Window::RowsAfter(int64_t slice) const {
  uint64_t rows = 0;
  for (auto it = waiting_.upper_bound(slice); it != waiting_.end(); ++it) rows += it->second.rows;
  return rows;
}

}  // namespace millrace
