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
  if (slicing_.running()) settled_ = range_ = slicing_.EndingWith(0);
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
      ruling->takes_back() ? TakeBack(ruling->time) : AdvanceTo(ruling->time);
    if (!ahead) MoveTo(*slice);
    run_times = ahead ? Bounds() : Bounds{slicing_.StartOf(*slice), slicing_.EndOf(*slice)};
  });
  add_run(batch.size);
}

void Window::AddToSlice(int64_t slice, const Mask& rows) {
  if (rows.Empty()) return;
  const bool is_late = slice < range_.first;
  if (is_late) {
    left_out_.late += rows.Count();
    if (slice < settled_.first) return;
    late_[slice] += rows.Count();
  }
  ++revision_;
  if (std::exchange(folding_into_, slice) != slice) aggregator_.ChangeTable();
  size_t refused = 0;
  tree_.Modify(slice, [&](AggregateHashTable& groups) {
    refused = aggregator_.Fold(
        rows, groups, [&](std::string_view key) { return is_late || limiter_.Admit(key, slice); });
  });
  left_out_.overflow += refused;
  if (slice <= settled_.last) return;
  Waiting& waiting = (slice <= range_.last ? reached_ : waiting_)[slice];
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
  const int64_t first = std::exchange(range_, slicing_.EndingWith(slice)).first;
  while (!waiting_.empty() && waiting_.begin()->first <= slice)
    reached_.insert(waiting_.extract(waiting_.begin()));
  const SliceTree::Slices& slices = tree_.slices();
  for (auto it = slices.lower_bound(first); it != slices.end() && it->first < range_.first; ++it)
    limiter_.Retire(it->second, it->first);
}

void Window::TakeBack(double agreed_time) {
  const int64_t slice = slicing_.SliceOf(agreed_time);
  history_.gap_end = std::min(history_.gap_end, agreed_time);
  if (slice >= range_.last) return;
  ++revision_;
  range_ = slicing_.EndingWith(slice);
  while (!reached_.empty() && reached_.rbegin()->first > slice)
    waiting_.insert(reached_.extract(std::prev(reached_.end())));
  left_out_ = LeftOutBefore(range_.first);
  late_.erase(late_.lower_bound(range_.first), late_.end());
  CountGroupsAgain();
}

void Window::CountGroupsAgain() {
  limiter_ = GroupLimiter(plan_.max_groups);
  const SliceTree::Slices& slices = tree_.slices();
  for (auto it = slices.lower_bound(range_.first); it != slices.end(); ++it) {
    for (uint32_t group = 0; group < it->second.size(); ++group)
      limiter_.Admit(it->second.key(group), it->first);
  }
}

// It is behind only if the ruling was lost with a worker.
void Window::StandAt(double agreed_time, double settled_time) {
  if (agreed_time == -kInfinity) return;
  slicing_.SliceOf(agreed_time) < range_.last ? TakeBack(agreed_time) : AdvanceTo(agreed_time);
  if (settled_time == -kInfinity || slicing_.SliceOf(settled_time) <= settled_.last) return;
  settled_ = slicing_.EndingWith(slicing_.SliceOf(settled_time));
  reached_.erase(reached_.begin(), reached_.upper_bound(settled_.last));
  late_.erase(late_.begin(), late_.lower_bound(settled_.first));
  tree_.DropBefore(settled_.first);
}

void Window::EndBackfill(History history) {
  left_out_.late = 0;
  late_.clear();
  history_ = std::move(history);
}

LeftOutRows Window::LeftOutBefore(int64_t slice) const {
  LeftOutRows left_out = left_out_;
  for (auto it = late_.lower_bound(slice); it != late_.end(); ++it) left_out.late -= it->second;
  return left_out;
}

void Window::Shed(double time) {
  tree_.DropMerges();
  const SliceTree::Slices& slices = tree_.slices();
  if (slicing_.running() || slices.empty() || !(std::abs(time) <= kMaxTime)) return;
  const int64_t first = slicing_.EndingWith(slicing_.SliceOf(time)).first;
  if (slices.begin()->first >= first) return;
  ++revision_;
  for (auto it = slices.begin(); it != slices.end() && it->first < first; ++it) {
    limiter_.Retire(it->second, it->first);
    if (it->first <= range_.last)
      history_.Lose(std::nextafter(slicing_.EndOf(it->first), -kInfinity));
  }
  for (auto* held : {&waiting_, &reached_}) held->erase(held->begin(), held->lower_bound(first));
  late_.erase(late_.begin(), late_.lower_bound(first));
  tree_.DropBefore(first);
  folding_into_.reset();
}

uint64_t Window::RowsAfter(int64_t slice) const {
  uint64_t rows = 0;
  for (const auto* slices : {&reached_, &waiting_}) {
    for (auto it = slices->upper_bound(slice); it != slices->end(); ++it) rows += it->second.rows;
  }
  return rows;
}

}  // namespace millrace
