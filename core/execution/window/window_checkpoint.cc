// A saved window starts with its format, a u8. Integers are little-endian.
//
//   format 2   f64 earliest time; u64 late, noTime and overflow;
//              then for each slice in rising order: i64 slice, u64 rows that wait in it, its table
//   format 1   f64 earliest time, newest time and last arrival; i64 first and last slice;
//              u64 late, noTime and overflow; then for each slice: i64 slice, its table untagged
//
// operators/aggregate_hash_table.h has the layout of a table.

#include <cmath>
#include <utility>

#include "core/execution/window/window.h"

namespace millrace {
namespace {

constexpr uint8_t kWindowFormat = 2;

bool IsPossibleTime(double time) { return std::abs(time) <= kMaxTime; }

}  // namespace

std::string Window::Save() const {
  WireWriter out;
  out.Put(kWindowFormat);
  out.Put(earliest_time_);
  out.Put(left_out_);
  for (const auto& [slice, groups] : tree_.slices()) {
    const auto waiting = waiting_.find(slice);
    out.Put(slice);
    out.Put(waiting == waiting_.end() ? uint64_t{0} : waiting->second.rows);
    groups.Save(out);
  }
  return std::move(out).Take();
}

std::optional<WindowTime> Window::OwnTime(std::string_view saved) {
  WireReader in(saved);
  if (in.Get<uint8_t>() != 1) return std::nullopt;
  in.Skip(sizeof(double));
  const WindowTime time{in.Get<double>(), in.Get<double>()};
  return in.ok() && IsPossibleTime(time.agreed) ? std::optional(time) : std::nullopt;
}

absl::Status Window::Restore(std::string_view saved) {
  WireReader in(saved);
  const auto format = in.Get<uint8_t>();
  if (format != 1 && format != kWindowFormat)
    return BadInput("a saved window is of format ", format, ", which this release does not know");
  const auto earliest = in.Get<double>();
  in.Require(IsPossibleTime(earliest) || earliest == kInfinity);
  if (in.ok()) earliest_time_ = std::min(earliest_time_, earliest);
  if (format == 1) in.Skip((2 * sizeof(double)) + sizeof(SliceRange));
  left_out_ += in.Get<LeftOutRows>();

  for (int64_t previous = INT64_MIN; !in.done();) {
    const auto slice = in.Get<int64_t>();
    const uint64_t waiting_rows = format == 1 ? 0 : in.Get<uint64_t>();
    in.Require(IsPossibleTime(static_cast<double>(slice)) &&
               slice > std::exchange(previous, slice));
    AggregateHashTable part = aggregator_.MakeTable();
    part.Restore(in, format == 1 ? StateLayout::kUntagged : StateLayout::kTagged);
    if (!in.ok()) break;
    for (uint32_t group = 0; group < part.size(); ++group) limiter_.Admit(part.key(group), slice);
    tree_.Modify(slice, [&](AggregateHashTable& groups) {
      groups.size() == 0 ? void(groups = std::move(part)) : groups.Merge(part);
    });
    if (waiting_rows > 0) waiting_[slice].rows += waiting_rows;
  }
  return in.ok() ? absl::OkStatus() : BadInput("a saved window does not match its definition");
}

}  // namespace millrace
