// A saved window is a partial result's version, its extent, its range, its counts of rows left
// out, and then a run of (slice, saved AggregateHashTable).

#include <cmath>
#include <utility>

#include "core/execution/window/window.h"

namespace millrace {
namespace {

bool IsPossibleSlice(int64_t slice) { return std::abs(static_cast<double>(slice)) <= kMaxTime; }

}  // namespace

std::string Window::Save() const {
  WireWriter out = StartPartial();
  out.Put(extent_);
  out.Put(range_);
  out.Put(left_out_);
  for (const auto& [slice, groups] : tree_.slices()) {
    out.Put(slice);
    groups.Save(out);
  }
  return std::move(out).Take();
}

absl::Status Window::Restore(std::string_view saved) {
  return ReadPartial(saved, [&](WireReader& in) {
    extent_ = in.Get<Extent>();
    const Bounds& times = extent_.times;
    in.Require(times.min >= -kMaxTime && times.max <= kMaxTime);
    in.Require(times.empty() == (times.min == kInfinity));
    const auto range = in.Get<SliceRange>();
    const bool has_moved = range != range_;
    in.Require(!has_moved ||
               (IsPossibleSlice(range.last) && range == spec_.EndingWith(range.last)));
    range_ = range;
    left_out_ = in.Get<LeftOut>();
    for (int64_t previous = INT64_MIN; !in.done();) {
      const auto slice = in.Get<int64_t>();
      in.Require(IsPossibleSlice(slice) && slice > previous && slice <= range_.last);
      if (!in.ok()) return;
      previous = slice;
      tree_.Modify(slice, [&](AggregateHashTable& groups) {
        groups.Restore(in);
        for (uint32_t group = 0; group < groups.size(); ++group)
          limiter_.Admit(groups.key(group), slice);
      });
    }
  });
}

}  // namespace millrace
