#include "core/execution/live/sliding_range.h"

#include <algorithm>

namespace millrace {

int64_t SlidingRange::SliceOf(double time) const {
  time = std::clamp(time, -kMaxTime, kMaxTime);
  if (!sliding_.by_clock()) return sliding_.slicing.SliceOf(time);
  const double edges = FloorDivide(time, context_.plan.now_every);
  return (2 * static_cast<int64_t>(edges)) + (edges * context_.plan.now_every != time);
}

Mask SlidingRange::RowsOf(int64_t slice, std::span<const double> times) const {
  using enum Comparison;
  if (!sliding_.by_clock()) {
    return Compare(kGreaterOrEqual, times, sliding_.slicing.StartOf(slice)) &
           Compare(kLess, times, sliding_.slicing.EndOf(slice));
  }
  const double edge = static_cast<double>(slice >> 1) * context_.plan.now_every;
  if (slice % 2 == 0) return Compare(kEqual, times, edge);
  return Compare(kGreater, times, edge) & Compare(kLess, times, edge + context_.plan.now_every);
}

// `time` is the clock's or the stream's.
SliceRange SlidingRange::RangeAt(double time) const {
  if (!sliding_.by_clock()) return sliding_.slicing.EndingWith(SliceOf(sliding_.time.At(time)));
  const double now = FloorTo(std::max(time, -kMaxTime), context_.plan.now_every);
  return {SliceOf(now + sliding_.oldest.distance) + !sliding_.oldest.is_inside,
          SliceOf(now + sliding_.newest.distance) - !sliding_.newest.is_inside};
}

int64_t SlidingRange::FirstKept() const {
  return RangeAt(sliding_.by_clock() ? context_.clock : stream().settled).first;
}

// By the clock, a row that is too old has only failed the query's own condition.
void SlidingRange::Sort(std::span<const double> times, Mask rows,
                        absl::FunctionRef<void(int64_t, const Mask&)> visit) {
  const bool counts = !sliding_.by_clock() && !context_.previews;
  const SliceRange shown = counts ? RangeAt(stream().newest) : SliceRange();
  const int64_t first_kept = FirstKept();
  ahead_.erase(ahead_.begin(), counts ? ahead_.lower_bound(first_kept) : ahead_.begin());
  if (counts) context_.left_out.no_time += (rows ^ (rows & Present(times))).Count();
  for (rows &= Present(times); !rows.Empty();) {
    const size_t row = rows.First();
    const int64_t slice = SliceOf(times[row]);
    Mask same = rows & RowsOf(slice, times);
    same.Add(row);
    rows ^= same;
    if (counts && slice < shown.first) context_.left_out.late += same.Count();
    if (counts && slice > shown.last) ahead_[slice] += same.Count();
    if (slice >= first_kept) visit(slice, same);
  }
}

SliceRange SlidingRange::Read(LiveReading& reading) {
  if (sliding_.by_clock()) {
    reading.asks_from = std::min(reading.asks_from, reading.now + sliding_.oldest.distance);
    return RangeAt(reading.now);
  }
  const SliceRange range = RangeAt(stream().newest);
  const double start = sliding_.slicing.StartOf(range.first);
  reading.asks_from =
      std::min(reading.asks_from, (start - sliding_.time.offset) / sliding_.time.scale);
  for (auto slice = ahead_.upper_bound(range.last); slice != ahead_.end(); ++slice)
    reading.pending += slice->second;
  return range;
}

void SlidingRange::Save(WireWriter& out) const {
  out.Put(context_.plan.now_every);
  out.PutSize(ahead_.size());
  for (const auto& [slice, rows] : ahead_) {
    out.Put(slice);
    out.Put(rows);
  }
}

void SlidingRange::Load(WireReader& in) {
  in.Require(in.Get<double>() == context_.plan.now_every);
  for (size_t left = in.GetSize(); left > 0 && in.ok(); --left) {
    const auto slice = in.Get<int64_t>();
    ahead_[slice] = in.Get<uint64_t>();
  }
}

}  // namespace millrace
