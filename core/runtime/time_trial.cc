#include "core/runtime/time_trial.h"

#include <algorithm>
#include <cmath>

#include "core/base/time/calendar.h"

namespace millrace {
namespace {

// A row that agrees with the machine's clock counts as this many backers.
constexpr uint64_t kClockWeight = 8;

// To undo a whole trial, and not just its last leap, the rival needs this many rows to one.
constexpr uint64_t kOddsAgainstAll = 2;

// A slow feed has its quorum once rows have come in this many different seconds.
constexpr uint64_t kQuorumSeconds = 64;

// Half of a distance in time, but never less than an ordinary step.
double HalfWay(double from, double to) { return std::max(kTimeStepMs, (to - from) / 2); }

}  // namespace

void TimeTrial::Leap(double from, double to, uint64_t ordinal, uint64_t rows_needed) {
  if (!open()) *this = {.settled = from, .next_settled = to, .settles_at = rows_needed};
  closes_at = std::max(closes_at, credit + rows_needed);
  quorum = closes_at - credit;
  if (IsDoubted()) return;
  before = from;
  landing = to;
  leap_row = ordinal;
  backers = lean = 0;
  rival = {};
}

// One sender's batch can be large, and the clock says that it is the one that is wrong. So this
// leap is tried even if the last few rows were old ones that cast doubt on an earlier leap.
// Otherwise right rows would count as backing it.
void TimeTrial::LeapPastClock(double from, double to, uint64_t ordinal) {
  lean = 0;
  Leap(from, to, ordinal, kMostQuorum);
}

void TimeTrial::Hear(double row_time, double time, double arrival) {
  if (!open()) return;
  if (JoinsRival(row_time, arrival)) {
    lean = std::min<uint64_t>(lean + 1, kJumpVotes);
    return;
  }
  lean -= lean > 0;
  const uint64_t weight = std::abs(row_time - arrival) <= kTimeStepMs ? kClockWeight : 1;
  backers += weight;
  all_backers += weight;
  Credit(time, arrival);
}

// Rows that are merely out of order make no rival. Those in falling order cancel each other, and
// those that climb most of the way to the landing were only catching up.
bool TimeTrial::JoinsRival(double row_time, double arrival) {
  // After a silence, what is in question is only how far the leap passed the clock.
  const double from = arrival < landing - kTimeStepMs ? std::max(before, arrival) : before;
  const double line = landing - (before == -kInfinity ? kTimeStepMs : HalfWay(from, landing));
  if (row_time >= line) {
    if (rival.latest - rival.first > HalfWay(rival.first, line)) rival = {};
    return false;
  }
  // Time could not be taken back far enough to help this one.
  if (row_time < settled - (2 * HalfWay(settled, landing))) return false;
  if (rival.rows == 0) rival = {.first = row_time};
  if (row_time < rival.first - HalfWay(rival.first, landing)) {
    --rival.rows;
    return false;
  }
  ++rival.rows;
  rival.times[rival.heard++ % kJumpVotes] = rival.latest = row_time;
  return true;
}

void TimeTrial::Credit(double time, double arrival) {
  const bool is_new_second = arrival >= credited_at + kSecondMs;
  credit += is_new_second ? std::max<uint64_t>(1, quorum / kQuorumSeconds) : 1;
  if (is_new_second) credited_at = arrival;
  if (credit < settles_at) return;
  settled = std::max(settled, next_settled);
  next_settled = time;
  settles_at = closes_at;
}

bool TimeTrial::DisputesAll() const {
  return before == -kInfinity || rival.first < before - (2 * HalfWay(before, landing));
}

bool TimeTrial::IsOutnumbered() const {
  return rival.rows > (DisputesAll() ? kOddsAgainstAll * all_backers : backers);
}

// A rival that carries on from before the leap has the earlier rows on its side.
bool TimeTrial::IsDoubted() const {
  if (!open() || rival.rows < 2) return false;
  return IsOutnumbered() || (!DisputesAll() && lean >= kJumpVotes / 2);
}

bool TimeTrial::IsLost() const { return open() && rival.rows >= kStepQuorum && IsOutnumbered(); }

void TimeTrial::Concede(double time) {
  next_settled = std::min(next_settled, time);
  before = -kInfinity;
  landing = time;
  leap_row = 0;
  backers = all_backers = rival.rows;
  lean = 0;
  rival = {};
}

}  // namespace millrace
