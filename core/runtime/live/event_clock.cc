#include "core/runtime/live/event_clock.h"

#include <algorithm>

#include "core/runtime/checkpoint.h"

namespace millrace::runtime {

double EventClock::time() const {
  const TimeTrial& trial = agreed_.trial;
  const bool is_on_trial = trial.open() && trial.leap_row >= TimeTrial::kLeastQuorum &&
                           trial.quorum > TimeTrial::kStepQuorum;
  return is_on_trial ? std::min(trial.before, agreed_.time) : agreed_.time;
}

void EventClock::Observe(std::span<const double> times, double arrival, double horizon,
                         double* reached) {
  AgreedTime after = agreed_;
  const TimedRows timed = after.Observe(times, rows_, arrival, horizon);
  newest_ = std::max(newest_, timed.bounds.max);
  if (timed.ahead.Empty() && timed.rulings.empty() && !agreed_.trial.open() &&
      !after.trial.open()) {
    double latest = agreed_.time;
    for (size_t row = 0; row < times.size(); ++row)
      reached[row] = latest = timed.dated.Has(row) ? std::max(latest, times[row]) : latest;
    agreed_ = after;
    rows_ += times.size();
    return;
  }
  for (size_t row = 0; row < times.size(); ++row) {
    agreed_.Observe(times.subspan(row, 1), rows_++, arrival, horizon);
    reached[row] = time();
  }
}

void EventClock::Save(WireWriter& out) const {
  out.PutText(ClockToJson(agreed_).Write());
  out.Put(rows_);
  out.Put(newest_);
}

void EventClock::Load(WireReader& in) {
  const absl::StatusOr<Json> saved = Json::Parse(in.GetText());
  in.Require(saved.ok());
  const double dictated = agreed_.dictated;
  if (saved.ok()) agreed_ = ClockFromJson(*saved);
  agreed_.dictated = dictated;
  rows_ = in.Get<uint64_t>();
  newest_ = in.Get<double>();
}

}  // namespace millrace::runtime
