#pragma once

#include <span>

#include "core/base/wire.h"
#include "core/runtime/agreed_time.h"

namespace millrace::runtime {

// A stream's agreed time, row by row, for what cannot be taken back: a watermark, and the age of a
// key. So once a stream is under way, a jump counts only when its trial is over.
class EventClock {
 public:
  explicit EventClock(const AgreedTime& start) : agreed_(start) {}

  // Sets `reached[i]` to time() as it stands after row i. Rows after `horizon` are left out.
  void Observe(std::span<const double> times, double arrival, double horizon, double* reached);

  double time() const;
  double settled() const { return agreed_.Settled(); }

  // Where it stands if no more rows come for a while, and if none come at all.
  double presumed() const { return agreed_.Presumed(rows_); }
  double newest() const { return newest_; }

  // These bytes are stored.
  void Save(WireWriter& out) const;
  void Load(WireReader& in);

 private:
  AgreedTime agreed_;
  uint64_t rows_ = 0;
  double newest_ = -kInfinity;
};

}  // namespace millrace::runtime
