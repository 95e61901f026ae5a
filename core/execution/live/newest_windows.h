#pragma once

#include <algorithm>
#include <cstdint>
#include <set>

#include "core/base/wire.h"
#include "core/base/word.h"

namespace millrace {

// The times of the windows that a view lists, with one cutoff for all its groups.
class NewestWindows {
 public:
  explicit NewestWindows(uint64_t most) : most_(most) {}

  // Returns whether that window is among those kept. One with no time always is.
  bool Admit(double time) {
    if (time < cutoff_) return false;
    if (time < kInfinity && times_.insert(time).second && times_.size() > most_) {
      times_.erase(times_.begin());
      cutoff_ = *times_.begin();
    }
    return !(time < cutoff_);
  }

  // Those before it have been dropped.
  double cutoff() const { return cutoff_; }

  // The times themselves must be admitted again.
  void Save(WireWriter& out) const { out.Put(cutoff_); }
  void Load(WireReader& in) { cutoff_ = std::max(cutoff_, in.Get<double>()); }

  uint64_t MemoryBytes() const { return times_.size() * 6 * sizeof(double); }

 private:
  uint64_t most_;
  std::set<double> times_;
  double cutoff_ = -kInfinity;
};

}  // namespace millrace
