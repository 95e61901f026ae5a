// A saved window is a partial result's version, its extent, its range, its counts of rows left
// out, and then a run of (slice, saved Groups).

#include <utility>

#include "core/window/window.h"

namespace millrace {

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
    range_ = in.Get<SliceRange>();
    left_out_ = in.Get<LeftOut>();
    while (!in.done()) {
      const auto slice = in.Get<int64_t>();
      tree_.Modify(slice, [&](Groups& groups) {
        groups.Restore(in);
        for (uint32_t group = 0; group < groups.size(); ++group)
          census_.Admit(groups.key(group), slice);
      });
    }
  });
}

}  // namespace millrace
