// A saved window starts with its format, a u8. Integers are little-endian.
//
//   format 3   f64 earliest time; u64 late, noTime and overflow;
//              its History: u64 ordinal, f64 gap end, u8 has gap, u32 count of f64 state gap ends;
//              then for each slice in rising order: i64 slice, u64 rows that wait in it or may
//              again, u64 rows of it that are counted as late, its table
//   format 2   the same, with no History and no late rows
//   format 1   f64 earliest time, newest time and last arrival; i64 first and last slice;
//              u64 late, noTime and overflow; then for each slice: i64 slice, its table untagged
//
// operators/aggregate_hash_table.h has the layout of a table.

#include <cmath>
#include <utility>

#include "core/execution/window/window.h"

namespace millrace {
namespace {

constexpr uint8_t kWindowFormat = 3;

bool IsPossibleTime(double time) { return std::abs(time) <= kMaxTime; }

void SaveHistory(const History& history, WireWriter& out) {
  out.Put(history.ordinal);
  out.Put(history.gap_end);
  out.Put<uint8_t>(history.has_gap);
  out.PutSize(history.state_gap_ends.size());
  out.PutArray<double>(history.state_gap_ends);
}

History LoadHistory(WireReader& in) {
  History history{in.Get<uint64_t>(), in.Get<double>(), in.Get<uint8_t>() != 0,
                  in.GetVector<double>()};
  in.Require(history.IsPossible());
  return history;
}

}  // namespace

std::string Window::Save() const {
  WireWriter out;
  out.Put(kWindowFormat);
  out.Put(earliest_time_);
  out.Put(left_out_);
  SaveHistory(history_, out);
  for (const auto& [slice, groups] : tree_.slices()) {
    const auto& counted = slice <= range_.last ? reached_ : waiting_;
    const auto waiting = counted.find(slice);
    const auto late = late_.find(slice);
    out.Put(slice);
    out.Put(waiting == counted.end() ? uint64_t{0} : waiting->second.rows);
    out.Put(late == late_.end() ? uint64_t{0} : late->second);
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
  if (format < 1 || format > kWindowFormat)
    return BadInput("a saved window is of format ", format, ", which this release does not know");
  const auto earliest = in.Get<double>();
  in.Require(IsPossibleTime(earliest) || earliest == kInfinity);
  if (in.ok()) earliest_time_ = std::min(earliest_time_, earliest);
  if (format == 1) in.Skip((2 * sizeof(double)) + sizeof(SliceRange));
  left_out_ += in.Get<LeftOutRows>();
  if (format >= 3) history_.Merge(LoadHistory(in));

  for (int64_t previous = INT64_MIN; !in.done();) {
    const auto slice = in.Get<int64_t>();
    const uint64_t waiting_rows = format == 1 ? 0 : in.Get<uint64_t>();
    const uint64_t late_rows = format < 3 ? 0 : in.Get<uint64_t>();
    in.Require(IsPossibleTime(static_cast<double>(slice)) &&
               slice > std::exchange(previous, slice));
    AggregateHashTable part = aggregator_.MakeTable();
    part.Restore(in, format == 1 ? StateLayout::kUntagged : StateLayout::kTagged);
    if (!in.ok()) break;
    tree_.Modify(slice, [&](AggregateHashTable& groups) {
      groups.size() == 0 ? void(groups = std::move(part)) : groups.Merge(part);
    });
    if (waiting_rows > 0) (slice <= range_.last ? reached_ : waiting_)[slice].rows += waiting_rows;
    if (late_rows > 0) late_[slice] += late_rows;
  }
  CountGroupsAgain();
  return in.ok() ? absl::OkStatus() : BadInput("a saved window does not match its definition");
}

}  // namespace millrace
