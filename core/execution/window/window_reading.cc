#include "core/execution/window/window_reading.h"

#include <algorithm>
#include <map>
#include <utility>

#include "core/execution/window/key_filter.h"

namespace millrace {
namespace {

// A partial result is this, and then a run of (slice, saved table). Entries with the same slice are
// merged in order, and a reading that is not a series calls them all slice 0.
struct ShareHeader {
  double earliest_time = kInfinity;
  LeftOutRows left_out;
  uint64_t ahead = 0;
};

class WindowReading final : public Sink {
 public:
  WindowReading(const LogicalPlan& plan, Window& window, const WindowTime& time,
                EvaluationContext& context, KeyFilter& keys)
      : context_(context),
        types_(plan.types),
        plan_(std::get<LogicalWindow>(plan.op)),
        aggregator_(plan_.aggregate, context),
        newest_time_(time.agreed) {
    if (const double quiet = time.now - time.heard_at;
        plan_.idle && time.agreed != -kInfinity && quiet >= *plan_.idle)
      newest_time_ = std::min(time.agreed + quiet, kMaxTime);
    if (newest_time_ != -kInfinity || plan_.slicing.running())
      slices_ = plan_.slicing.EndingWith(plan_.slicing.SliceOf(newest_time_));
    const ShareHeader header{window.earliest_time(), window.left_out(),
                             window.RowsAfter(slices_.last)};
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
      const auto header = in.Get<ShareHeader>();
      merged_.earliest_time = std::min(merged_.earliest_time, header.earliest_time);
      merged_.left_out += header.left_out;
      merged_.ahead += header.ahead;
      while (!in.done()) {
        const auto slice = in.Get<int64_t>();
        AggregateHashTable part = aggregator_.MakeTable();
        part.Load(in);
        if (in.ok()) MR_RETURN_IF_ERROR(Change(slice, [&](auto& groups) { groups.Merge(part); }));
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
    RecordBatch rows(types_);
    for (const auto& [slice, groups] : std::exchange(totals_, {})) {
      const SliceRange range = plan_.selection.series ? SliceRange{slice, slice} : slices_;
      rows.columns[0]->numbers.resize(rows.rows() + groups.size(),
                                      Canonical(plan_.slicing.StartOf(range.first)));
      MR_RETURN_IF_ERROR(
          aggregator_.Read(groups, SecondsCovered(range), std::span(rows.columns).subspan(1)));
    }
    info.left_out = merged_.left_out;
    info.ahead = merged_.ahead;
    if (newest_time_ != -kInfinity) {
      const bool running = plan_.slicing.running();
      info.start = running ? merged_.earliest_time : plan_.slicing.StartOf(slices_.first);
      info.end = running ? newest_time_ : plan_.slicing.EndOf(slices_.last);
    }
    return rows;
  }

 private:
  std::string SaveShare(const ShareHeader& header, SliceTree& tree, KeyFilter& keys) const {
    const bool series = plan_.selection.series;
    WireWriter out;
    out.Put(header);
    SliceRange singly = slices_;
    if (!series && singly.first < singly.last) {
      // All but the last slice, which is likely to change before the next reading.
      out.Put<int64_t>(0);
      out.PutArray<char>(tree.SavedMerge({singly.first, singly.last - 1}));
      singly.first = singly.last;
    }
    for (auto it = tree.slices().lower_bound(singly.first);
         it != tree.slices().end() && it->first <= singly.last; ++it) {
      out.Put<int64_t>(series ? it->first : 0);
      series && !keys.passes_all() ? it->second.Save(keys.Choose(it->second), out)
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
                      std::max(merged_.earliest_time, plan_.slicing.StartOf(range.first));
    return ms > 0 ? ms / kSecondMs : kMissing;
  }

  EvaluationContext& context_;
  std::span<const Type> types_;
  const LogicalWindow& plan_;
  Aggregator aggregator_;
  double newest_time_;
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
