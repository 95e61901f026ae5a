#include "core/execution/window/window_reading.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "core/execution/window/key_filter.h"

namespace millrace {
namespace {

// A partial result is this, and then a run of (slice, saved table). Entries with the same slice are
// merged in order, and a reading that is not a series calls them all slice 0. A cluster's part
// gives every slice as it is, since it cannot know which are wanted.
struct ShareHeader {
  double earliest_time = kInfinity;
  LeftOutRows left_out;
  uint64_t ahead = 0;
  History history;
  MR_FIELDS(earliest_time, left_out, ahead, history)
};

// How long a window waits for a row before it moves on with the clock. By default only that of a
// live feed does, which is one whose time was near the clock's.
double IdleMs(const LogicalWindow& plan, const WindowTime& time) {
  if (plan.idle) return *plan.idle;
  const Slicing& slicing = plan.slicing;
  const bool is_live = time.skew <= std::max(kDefaultMaxAheadMs, slicing.every);
  if (slicing.running() || !is_live) return kInfinity;
  return std::clamp(slicing.every * static_cast<double>(slicing.count), kSecondMs, kTimeStepMs);
}

class WindowReading final : public Sink {
 public:
  WindowReading(const LogicalPlan& plan, Window& window, const WindowTime& time,
                EvaluationContext& context, KeyFilter& keys)
      : context_(context),
        types_(plan.types),
        plan_(std::get<LogicalWindow>(plan.op)),
        aggregator_(plan_.aggregate, context),
        newest_time_(time.agreed) {
    if (time.agreed != -kInfinity) FollowClock(time);
    if (newest_time_ != -kInfinity || plan_.slicing.running())
      slices_ = plan_.slicing.EndingWith(plan_.slicing.SliceOf(newest_time_));
    const ShareHeader header{window.earliest_time(), window.LeftOutBefore(slices_.first),
                             window.RowsAfter(slices_.last), window.history()};
    slices_.last -= plan_.selection.complete;
    if (slices_.last - slices_.first >= plan_.selection.newest)
      slices_.first = slices_.last - plan_.selection.newest + 1;
    own_share_.push_back(SaveShare(header, window.tree(), keys));
  }

  void Add(const Batch& /*batch*/, const Mask& /*rows*/) override {}

  size_t MemoryBytes() const override {
    return totals_bytes_ + (own_share_.empty() ? 0 : own_share_.front().size());
  }

  std::vector<std::string> TakePartials(size_t /*parts*/) override {
    return std::exchange(own_share_, {});
  }

  absl::Status Merge(std::span<const std::string> partials) override {
    for (const std::string& partial : partials) {
      WireReader in(partial);
      ShareHeader header;
      Unarchive(in, header);
      in.Require(header.history.IsPossible());
      if (in.ok()) merged_.history.Merge(header.history);
      merged_.earliest_time = std::min(merged_.earliest_time, header.earliest_time);
      merged_.left_out += header.left_out;
      merged_.ahead += header.ahead;
      while (!in.done()) {
        const auto slice = in.Get<int64_t>();
        AggregateHashTable part = aggregator_.MakeTable();
        part.Load(in);
        if (!in.ok() || (plan_.spans_parts && (slice < slices_.first || slice > slices_.last)))
          continue;
        MR_RETURN_IF_ERROR(
            Change(plan_.selection.series ? slice : 0, [&](auto& groups) { groups.Merge(part); }));
      }
      MR_RETURN_IF_ERROR(CheckPartialWasRead(in));
    }
    return absl::OkStatus();
  }

  absl::StatusOr<RecordBatch> Finish(ResultInfo& info) override {
    MR_RETURN_IF_ERROR(Merge(TakePartials(1)));
    if (plan_.selection.fill) MR_RETURN_IF_ERROR(Fill());
    MR_RETURN_IF_ERROR(context_.CheckSize(LeastBytesOfRows(total_groups_, types_)));
    totals_bytes_ = total_groups_ = 0;
    if (!aggregator_.keyed() && !plan_.selection.series) TotalsOf(0).EnsureOneGroup();
    RecordBatch rows(types_);
    for (const auto& [slice, groups] : std::exchange(totals_, {})) {
      const SliceRange range = plan_.selection.series ? SliceRange{slice, slice} : slices_;
      const size_t first = rows.rows();
      rows.columns[0]->numbers.resize(first + groups.size(),
                                      Canonical(plan_.slicing.StartOf(range.first)));
      MR_RETURN_IF_ERROR(
          aggregator_.Read(groups, SecondsCovered(range), std::span(rows.columns).subspan(1)));
      BlankShortHistories(range, first, rows);
    }
    Describe(info);
    return rows;
  }

 private:
  void FollowClock(const WindowTime& time) {
    const double quiet = time.now - time.heard_at;
    const double idle = IdleMs(plan_, time);
    if (IsMissing(quiet)) return;
    steady_ms_ = idle - quiet;
    if (quiet < idle) return;
    newest_time_ = std::min(time.agreed + quiet, kMaxTime);
    steady_ms_ = plan_.slicing.EndOf(plan_.slicing.SliceOf(newest_time_)) - newest_time_;
    // A rate falls all the time, until the last row has left.
    const double last_row =
        plan_.slicing.EndOf(plan_.slicing.SliceOf(time.agreed) + plan_.slicing.count);
    if (newest_time_ < last_row &&
        std::ranges::any_of(plan_.aggregate.outputs, &LogicalAggregate::Output::per_second))
      steady_ms_ = 0;
  }

  // Whether a state that was added later lacks rows of `range` that the others have.
  bool IsShort(uint32_t state, SliceRange range) const {
    const double gap_end = merged_.history.GapEndOfState(state);
    return gap_end > merged_.history.GapEnd() && gap_end >= plan_.slicing.StartOf(range.first);
  }

  void BlankShortHistories(SliceRange range, size_t first_row, RecordBatch& rows) const {
    const auto& outputs = plan_.aggregate.outputs;
    const auto columns = std::span(rows.columns).last(outputs.size());
    for (size_t i = 0; i < outputs.size(); ++i) {
      if (!IsShort(outputs[i].state, range)) continue;
      columns[i]->Resize(first_row);
      columns[i]->Resize(rows.rows());
    }
  }

  void Describe(ResultInfo& info) const {
    const Slicing& slicing = plan_.slicing;
    if (!slicing.running()) info.every = slicing.every;
    info.left_out = merged_.left_out;
    info.ahead = merged_.ahead;
    info.steady_ms = plan_.asks_the_time ? 0 : steady_ms_;
    info.gap_end = merged_.history.GapEnd();
    info.partial = info.gap_end != -kInfinity && info.gap_end >= slicing.StartOf(slices_.first);
    if (newest_time_ != -kInfinity) {
      info.start = slicing.running() ? merged_.earliest_time : slicing.StartOf(slices_.first);
      info.end = slicing.running() ? newest_time_ : slicing.EndOf(slices_.last);
      if (info.partial)
        info.start = std::clamp(std::ceil(info.gap_end), std::min(info.start, info.end), info.end);
    }
    for (const auto& [name, states] : plan_.names) {
      double gap_end = -kInfinity;
      for (const uint32_t state : states) {
        if (IsShort(state, slices_))
          gap_end = std::max(gap_end, merged_.history.GapEndOfState(state));
      }
      if (gap_end == -kInfinity) continue;
      info.own_starts.push_back(
          {name, slicing.running() ? gap_end : slicing.EndOf(slicing.SliceOf(gap_end))});
    }
  }

  std::string SaveShare(const ShareHeader& header, SliceTree& tree, KeyFilter& keys) const {
    const bool series = plan_.selection.series || plan_.spans_parts;
    WireWriter out;
    Archive(header, out);
    SliceRange singly = plan_.spans_parts ? SliceRange{INT64_MIN, INT64_MAX} : slices_;
    if (!series && singly.first < singly.last) {
      // All but the last slice, which is likely to change before the next reading.
      out.Put<int64_t>(0);
      out.PutArray<char>(tree.SavedMerge({singly.first, singly.last - 1}));
      singly.first = singly.last;
    }
    for (auto it = tree.slices().lower_bound(singly.first);
         it != tree.slices().end() && it->first <= singly.last; ++it) {
      out.Put<int64_t>(series ? it->first : 0);
      plan_.selection.series && !keys.passes_all() ? it->second.Save(keys.Choose(it->second), out)
                                                   : it->second.Save(out);
      context_.fault.Update(context_.CheckSize(out.size()));
      if (!context_.fault.ok()) return "";
    }
    return std::move(out).Take();
  }

  AggregateHashTable& TotalsOf(int64_t slice) {
    const auto found = totals_.find(slice);
    if (found != totals_.end()) return found->second;
    return totals_.emplace(slice, aggregator_.MakeTable()).first->second;
  }

  // Calls `edit(groups)` on a slice's totals, and fails if all of them are then too large.
  template <typename Edit>
  absl::Status Change(int64_t slice, Edit edit) {
    const bool is_new = !totals_.contains(slice);
    AggregateHashTable& groups = TotalsOf(slice);
    totals_bytes_ -= is_new ? 0 : groups.MemoryBytes();
    total_groups_ -= groups.size();
    edit(groups);
    totals_bytes_ += groups.MemoryBytes();
    total_groups_ += groups.size();
    return context_.CheckSize(totals_bytes_);
  }

  // Gives every slice every group that any of them has.
  absl::Status Fill() {
    if (slices_.empty()) return absl::OkStatus();
    StringDictionary keys;
    if (!aggregator_.keyed()) keys.Intern("");
    for (const auto& [slice, groups] : totals_) {
      for (uint32_t group = 0; group < groups.size(); ++group) keys.Intern(groups.key(group));
    }
    const auto slices = static_cast<uint64_t>(slices_.last - slices_.first + 1);
    if ((keys.size() - 1) * slices > kMaxFilledRows)
      return LimitExceeded("'fill' would make more rows than the limit of 10,000,000");
    for (int64_t slice = slices_.first; slice <= slices_.last; ++slice) {
      MR_RETURN_IF_ERROR(Change(slice, [&](AggregateHashTable& groups) {
        for (uint32_t code = 1; code < keys.size(); ++code) groups.FindOrAdd(keys[code]);
        groups.FitStates();
      }));
    }
    return absl::OkStatus();
  }

  // The time within `range` that the feed has really been seen for.
  double SecondsCovered(SliceRange range) const {
    const double ms = std::min(newest_time_, plan_.slicing.EndOf(range.last)) -
                      std::max({merged_.earliest_time, plan_.slicing.StartOf(range.first),
                                merged_.history.GapEnd()});
    return ms > 0 ? ms / kSecondMs : kMissing;
  }

  EvaluationContext& context_;
  std::span<const Type> types_;
  const LogicalWindow& plan_;
  Aggregator aggregator_;
  double newest_time_;
  double steady_ms_ = kInfinity;
  SliceRange slices_;
  std::vector<std::string> own_share_;
  ShareHeader merged_;
  std::map<int64_t, AggregateHashTable> totals_;
  size_t totals_bytes_ = 0;
  size_t total_groups_ = 0;
};

}  // namespace

std::unique_ptr<Sink> CreateWindowReading(const LogicalPlan& plan, Window& window,
                                          const WindowTime& time, EvaluationContext& context) {
  KeyFilter keys(plan, time.now);
  return std::make_unique<WindowReading>(*plan.Find<LogicalWindow>(), window, time, context, keys);
}

}  // namespace millrace
