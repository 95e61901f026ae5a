// The way in. window_reading.cc has the way out.

#include "core/execution/window/window.h"

#include <algorithm>
#include <utility>

namespace millrace {

absl::StatusOr<std::unique_ptr<Window>> Window::Create(const Json& spec, const Schema& schema,
                                                       std::optional<size_t> time_column) {
  MR_ASSIGN_OR_RETURN(WindowSpec parsed, WindowSpec::Parse(spec, schema, time_column));
  MR_ASSIGN_OR_RETURN(Filter filter, Filter::Create(parsed.filters, schema));
  MR_ASSIGN_OR_RETURN(std::unique_ptr<Aggregation> plan,
                      Aggregation::Create(parsed.aggregation, schema));
  return std::unique_ptr<Window>(new Window(std::move(parsed), std::move(filter), std::move(plan)));
}

Window::Window(WindowSpec spec, Filter filter, std::unique_ptr<Aggregation> plan)
    : spec_(std::move(spec)),
      filter_(std::move(filter)),
      plan_(std::move(plan)),
      tree_(*plan_),
      limiter_(spec_.max_groups) {}

void Window::Add(const Batch& batch, const Mask& rows, double arrival_time, double horizon) {
  if (rows.Empty()) return;
  const Mask wanted = filter_.Apply(batch, rows);
  if (!wanted.Empty()) plan_->SetBatch(batch, arrival_time);
  const std::optional<size_t> time_column = spec_.aggregation.time_column;
  if (!time_column) {
    AdvanceTime(arrival_time, arrival_time);
    AddToSlice(spec_.SliceOf(arrival_time), wanted);
    return;
  }

  const std::span<const double> times = batch.numbers(*time_column);
  Mask dated = rows & Compare(Comparison::kLessOrEqual, times, std::min(horizon, kMaxTime));
  Bounds bounds = FindBounds(times, dated);
  if (bounds.min < -kMaxTime) {
    dated &= Compare(Comparison::kGreaterOrEqual, times, -kMaxTime);
    bounds = FindBounds(times, dated);
  }
  // Late rows alone do not end an idle spell.
  const bool lively = !bounds.empty() && spec_.SliceOf(bounds.max) >= range_.first;
  extent_.Include({bounds, lively ? arrival_time : -kInfinity});
  if (spec_.running()) {
    AddToSlice(0, wanted);  // A total needs no time.
    return;
  }
  if (dated != rows) {
    const Mask future = Compare(Comparison::kGreater, times, horizon);
    left_out_.no_time += (wanted & (rows ^ dated ^ (rows & future))).Count();
  }
  if (bounds.empty()) return;
  if (const int64_t slice = spec_.SliceOf(bounds.min); bounds.max < spec_.EndOf(slice)) {
    AddToSlice(slice, wanted & dated);
  } else {
    AddByTime(times, dated, wanted);
  }
}

// Takes each run of rows in one slice in turn, so that which rows are late or
// overflow does not depend on where batches end.
void Window::AddByTime(std::span<const double> times, const Mask& dated, const Mask& wanted) {
  const Mask usable = dated & wanted;
  std::optional<int64_t> slice;
  size_t run_begin = 0;
  double start = kInfinity;
  double end = -kInfinity;
  const auto add_run = [&](size_t run_end) {
    if (slice) AddToSlice(*slice, usable & Mask::Range(run_begin, run_end));
  };
  dated.ForEach([&](size_t row) {
    if (times[row] >= start && times[row] < end) return;
    add_run(row);
    run_begin = row;
    slice = spec_.SliceOf(times[row]);
    start = spec_.StartOf(*slice);
    end = spec_.EndOf(*slice);
  });
  add_run(times.size());
}

void Window::AddToSlice(int64_t slice, const Mask& rows) {
  MoveTo(slice);
  if (rows.Empty()) return;
  if (slice < range_.first) {
    left_out_.late += rows.Count();
    return;
  }
  ++revision_;
  if (std::exchange(folding_into_, slice) != slice) plan_->ChangeGroups();
  tree_.Modify(slice, [&](AggregateHashTable& groups) {
    left_out_.overflow +=
        plan_->Fold(rows, groups, [&](std::string_view key) { return limiter_.Admit(key, slice); });
  });
}

void Window::AdvanceTime(double time, double arrival_time) {
  if (!(std::abs(time) <= kMaxTime)) return;
  extent_.Include({{time, time}, arrival_time});
  MoveTo(spec_.SliceOf(time));
}

void Window::MoveTo(int64_t slice) {
  if (slice <= range_.last) return;
  revision_ += !spec_.running();
  const SliceRange old = std::exchange(range_, spec_.EndingWith(slice));
  const SliceTree::Slices& slices = tree_.slices();
  for (auto it = slices.lower_bound(old.first); it != slices.end() && it->first < range_.first;
       ++it) {
    limiter_.Retire(it->second, it->first);
  }
  tree_.DropBefore(held_from_.value_or(range_.first));
}

Extent Window::Hold() {
  if (!held_from_) held_from_ = range_.first;
  return extent_;
}

void Window::Release() {
  held_from_.reset();
  tree_.DropBefore(range_.first);
}

}  // namespace millrace
