#include "core/runtime/agreed_time.h"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "core/planner/slicing.h"

namespace millrace {
namespace {

// A step may be this many strides, and a stride is remembered for this many rows.
constexpr double kStrides = 8;
constexpr uint64_t kStrideRows = 64;

// A jump needs a vote for this many rows that the stream has had, up to kJumpVotes.
constexpr uint64_t kRowsPerVote = 8;

// And it is on trial for one row in this many that the stream has had.
constexpr uint64_t kRowsPerBacker = 4;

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
      const bool lost = trial.IsLost();
      if (!taken || lost) timed.ahead.Add(row);
      if (lost) {
        timed.rulings.push_back(TakeBack(ordinal + row, arrival));
      } else if (votes == 0 && (was_voting || (!taken && IsMissing(dictated)))) {
        timed.rulings.push_back({ordinal + row, time});
      }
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

double AgreedTime::Rival() const {
  return trial.IsDoubted() ? AgreedTime(*this).LandingOfRival() : kMissing;
}

AgreedTime AgreedTime::ForReplay() const {
  AgreedTime replaying;
  replaying.dictated = time;
  if (trial.open())
    replaying.trial = {.settled = trial.settled,
                       .closes_at = 1,
                       .before = trial.before,
                       .leap_row = trial.leap_row};
  return replaying;
}

void AgreedTime::KeepSeedTimes(std::vector<double>& times) {
  std::ranges::sort(times);
  times.erase(times.begin(),
              times.end() - std::min<ptrdiff_t>(std::ssize(times), TimeTrial::kLeastQuorum));
}

// If there were more rows than these, a quorum has reached the first of them.
void AgreedTime::Seed(std::span<const double> newest, uint64_t total_rows, double arrival) {
  rows = total_rows - newest.size();
  if (rows > 0) MoveTo(first_time = newest.front(), arrival);
  if (newest.size() > 1) NoteStride(MedianGap(newest));
  for (const double each : newest) Take(each, 0, arrival);
}

// The same as Take() of each, if none of them needs a closer look.
bool AgreedTime::TakeAll(const Bounds& bounds, size_t count, double arrival) {
  if (bounds.empty()) return true;
  if (votes > 0 || bounds.max > time + kTimeStepMs || bounds.max > dictated) return false;
  if (trial.open() && IsMissing(dictated)) return false;
  MoveTo(bounds.max, arrival);
  rows += count;
  return true;
}

// Returns false for a row that is ahead.
bool AgreedTime::Take(double row_time, uint64_t ordinal, double arrival) {
  const bool is_judged = IsMissing(dictated);
  if (!is_judged && row_time > (ordinal < trial.leap_row ? trial.before : dictated)) return false;
  const double step = row_time - time - (arrival - moved_at);  // Beyond the clock's own.
  const bool on_the_clock = std::abs(row_time - arrival) <= kTimeStepMs;
  uint64_t quorum = 0;
  if (time == -kInfinity) {
    first_time = row_time;
    quorum = Quorum();
  } else if (step <= LongestStep()) {
    NoteStride(step);
    // Only the clock's own time can vouch for a long step.
    if ((on_the_clock ? step : row_time - time) > kTimeStepMs) quorum = TimeTrial::kStepQuorum;
  } else if (on_the_clock && arrival - heard_at >= kTimeStepMs) {
    quorum = Quorum();
  } else if (is_judged) {
    if (votes == 0) first_vote = ordinal;
    voted_times[votes++] = row_time;
    if (votes >= std::min<uint64_t>(kJumpVotes, 1 + (rows / kRowsPerVote))) Jump(arrival);
    return false;
  }
  if (is_judged && quorum > 0) trial.Leap(time, row_time, time == -kInfinity ? 0 : ordinal, quorum);
  MoveTo(row_time, arrival);
  if (is_judged) trial.Hear(row_time, time, arrival);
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

void AgreedTime::Jump(double arrival) {
  const std::span<double> voted = std::span(voted_times).first(std::exchange(votes, 0));
  rows += voted.size();
  if (voted.size() == 1) NoteStride(voted.front() - time);
  const double landing = Landing(voted);

  const bool passes_clock = time <= arrival + kTimeStepMs && landing > arrival + kTimeStepMs;
  passes_clock ? trial.LeapPastClock(time, landing, first_vote)
               : trial.Leap(time, landing, first_vote, Quorum());
  MoveTo(landing, arrival);
  for (size_t i = 0; i < voted.size(); ++i) trial.Hear(landing, time, arrival);
}

// Most of `times` have reached their median. From there it goes on by ordinary steps, which leaves
// out any stray among them.
double AgreedTime::Landing(std::span<double> times) {
  std::ranges::sort(times);
  if (times.size() > 1) NoteStride(MedianGap(times));
  size_t last = (times.size() - 1) / 2;
  while (last + 1 < times.size() && times[last + 1] - times[last] <= LongestStep()) ++last;
  return times[last];
}

// The stride is forgotten, since it may be that of the wrong rows.
double AgreedTime::LandingOfRival() {
  stride_until_row = 0;
  std::array times = trial.rival.times;
  const auto heard = static_cast<size_t>(std::min<uint64_t>(trial.rival.heard, kJumpVotes));
  return std::clamp(Landing(std::span(times).first(heard)), trial.settled, time);
}

TimeRuling AgreedTime::TakeBack(uint64_t ordinal, double arrival) {
  time = LandingOfRival();
  moved_at = heard_at = arrival;
  votes = 0;
  const double error_time = std::clamp(trial.TimeBeforeError(), trial.settled, time);
  if (first_time > time) first_time = error_time;
  trial.Concede(time);
  return {ordinal, time, error_time};
}

uint64_t AgreedTime::Quorum() const {
  return std::clamp(rows / kRowsPerBacker, TimeTrial::kLeastQuorum, TimeTrial::kMostQuorum);
}

double AgreedTime::LongestStep() const {
  return rows < stride_until_row ? kStrides * stride : kTimeStepMs;
}

}  // namespace millrace
