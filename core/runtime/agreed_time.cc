#include "core/runtime/agreed_time.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "core/planner/slicing.h"

namespace millrace {
namespace {

// A step may be this many strides, and a stride is remembered for this many rows.
constexpr double kStrides = 8;
constexpr uint64_t kStrideRows = 64;

// A jump needs a vote for this many rows that the stream has had, up to kJumpVotes.
constexpr uint64_t kRowsPerVote = 8;

// Of two or more times in rising order.
double MedianGap(std::span<const double> times) {
  std::vector<double> gaps(times.size() - 1);
  for (size_t i = 0; i < gaps.size(); ++i) gaps[i] = times[i + 1] - times[i];
  std::ranges::sort(gaps);
  return gaps[(gaps.size() - 1) / 2];
}

}  // namespace

TimedRows AgreedTime::Classify(std::span<const double> times, double horizon) {
  TimedRows timed{.times = times};
  timed.dated = Compare(Comparison::kLessOrEqual, times, std::min(horizon, kMaxTime));
  if (timed.dated != Mask::All(times.size()))
    timed.future = Compare(Comparison::kGreater, times, horizon);
  timed.bounds = FindBounds(times, timed.dated);
  if (timed.bounds.min < -kMaxTime) {
    timed.dated &= Compare(Comparison::kGreaterOrEqual, times, -kMaxTime);
    timed.bounds = FindBounds(times, timed.dated);
  }
  return timed;
}

TimedRows AgreedTime::Observe(std::span<const double> times, uint64_t ordinal, double arrival,
                              double horizon) {
  TimedRows timed = Classify(times, horizon);
  if (TakeAll(timed.bounds, timed.dated.Count(), arrival)) return timed;
  for (size_t first = 0; first < times.size(); first += 64) {
    const Mask some{{timed.dated.words[first / 64]}};
    const auto part = times.subspan(first, std::min<size_t>(64, times.size() - first));
    if (TakeAll(FindBounds(part, some), std::popcount(some.words[0]), arrival)) continue;
    some.ForEach([&](size_t index) {
      const size_t row = first + index;
      const bool was_voting = votes > 0;
      const bool taken = Take(times[row], ordinal + row, arrival);
      if (!taken) timed.ahead.Add(row);
      if (votes == 0 && (was_voting || (!taken && IsMissing(dictated))))
        timed.rulings.push_back({ordinal + row, time});
    });
  }
  return timed;
}

double AgreedTime::Presumed(uint64_t end_ordinal) const {
  if (votes < 2 || first_vote + votes != end_ordinal) return time;
  AgreedTime jumped = *this;
  jumped.Jump(moved_at);
  return jumped.time;
}

void AgreedTime::KeepSeedTimes(std::vector<double>& times) {
  std::ranges::sort(times);
  times.erase(times.begin(), times.end() - std::min<ptrdiff_t>(std::ssize(times), 2 * kJumpVotes));
}

void AgreedTime::Seed(std::span<const double> newest, uint64_t total_rows, double arrival) {
  rows = total_rows - newest.size();
  if (newest.size() > 1) NoteStride(MedianGap(newest));
  for (const double each : newest) Take(each, 0, arrival);
}

// The same as Take() of each, if none of them needs a closer look.
bool AgreedTime::TakeAll(const Bounds& bounds, size_t count, double arrival) {
  if (bounds.empty()) return true;
  if (votes > 0 || bounds.max > time + kTimeStepMs || bounds.max > dictated) return false;
  MoveTo(bounds.max, arrival);
  rows += count;
  return true;
}

// Returns false for a row that is ahead.
bool AgreedTime::Take(double row_time, uint64_t ordinal, double arrival) {
  if (row_time > dictated) return false;
  const double step = row_time - time - (arrival - moved_at);  // Beyond the clock's own.
  const bool on_the_clock =
      std::abs(row_time - arrival) <= kTimeStepMs && arrival - heard_at >= kTimeStepMs;
  if (time == -kInfinity) {
    first_time = row_time;
  } else if (step <= LongestStep()) {
    NoteStride(step);
  } else if (!on_the_clock && IsMissing(dictated)) {
    if (votes == 0) first_vote = ordinal;
    voted_times[votes++] = row_time;
    if (votes >= std::min<uint64_t>(kJumpVotes, 1 + (rows / kRowsPerVote))) Jump(arrival);
    return false;
  }
  MoveTo(row_time, arrival);
  ++rows;
  votes -= votes > 0;
  return true;
}

void AgreedTime::MoveTo(double row_time, double arrival) {
  if (row_time >= time - kTimeStepMs) heard_at = arrival;
  if (row_time <= time) return;
  time = row_time;
  moved_at = arrival;
}

void AgreedTime::NoteStride(double step) {
  if (step <= kTimeStepMs) return;
  stride = std::max(step, rows < stride_until_row ? stride / 2 : 0);
  stride_until_row = rows + kStrideRows;
}

// Most of the voters have reached their median. From there it goes on by ordinary steps, which
// leaves out any stray among them.
void AgreedTime::Jump(double arrival) {
  const std::span<double> voted = std::span(voted_times).first(std::exchange(votes, 0));
  std::ranges::sort(voted);
  rows += voted.size();
  NoteStride(voted.size() > 1 ? MedianGap(voted) : voted.front() - time);
  const size_t median = (voted.size() - 1) / 2;
  MoveTo(voted[median], arrival);
  for (size_t i = median + 1; i < voted.size() && voted[i] - time <= LongestStep(); ++i)
    MoveTo(voted[i], arrival);
}

double AgreedTime::LongestStep() const {
  return rows < stride_until_row ? kStrides * stride : kTimeStepMs;
}

}  // namespace millrace
