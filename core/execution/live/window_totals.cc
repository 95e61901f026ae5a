// An aggregate with a table of groups for each window, or one for all time. It lists its windows at
// a reading, or else passes each on once the watermark has closed it.

#include <algorithm>
#include <functional>
#include <map>
#include <set>
#include <utility>

#include "core/execution/live/grouping.h"
#include "core/execution/live/hop_merger.h"
#include "core/execution/live/newest_windows.h"

namespace millrace {
namespace {

// Stands for that of rows with no time, which never closes.
constexpr double kNoWindow = kInfinity;

class WindowTotals final : public LiveOperator {
 public:
  WindowTotals(const LogicalPlan& plan, LiveContext& context)
      : LiveOperator(plan, context),
        hop_(plan.As<LogicalAggregate>()->hop),
        grouping_(plan, has_windows() ? KeysAfterTime(plan) : plan.As<LogicalAggregate>()->keys,
                  context),
        listed_(context.keep_windows) {
    if (has_windows())
      time_ = Evaluator::Create(plan.As<LogicalAggregate>()->keys[0], context.evaluation);
    if (closes()) frontier_of_ = Evaluator::Create(upkeep().frontier, context.evaluation);
  }

  void Add(size_t /*side*/, const Batch& batch, const Mask& rows) override {
    grouping_.aggregator().SetBatch(batch, rows);
    if (!has_windows()) return Fold(kNoWindow, rows);
    const std::span times(time_->Evaluate(batch, rows).numbers, batch.size);
    Mask rest = rows & Present(times);
    if (const Mask undated = rows ^ rest; context_.makes_stream) {
      context_.left_out.no_time += undated.Count();
    } else if (!undated.Empty()) {
      Fold(kNoWindow, undated);
    }
    while (!rest.Empty()) {
      const double slice = times[rest.First()];
      const Mask same = rest & Compare(Comparison::kEqual, times, slice);
      rest ^= same;
      if (Admit(slice)) {
        Fold(slice, same);
      } else if (!context_.previews) {
        context_.left_out.late += same.Count();
      }
    }
    if (!closes()) DropBefore(listed_.cutoff());
  }

  void Advance(double watermark) override {
    if (!closes() || watermark == watermark_) return;
    watermark_ = watermark;
    frontier_ = FrontierAt(watermark);
    if (slices_.empty() || !IsClosed(FirstWindowOf(slices_.begin()->first))) return;
    const RecordBatch rows = ReadWindows(passed_on_, [&](double start) { return IsClosed(start); });
    DropBefore(hop_ ? passed_on_ + hop_->slide : std::nextafter(passed_on_, kInfinity));
    Emit(rows, std::exchange(ordinal_, ordinal_ + rows.rows()));
  }

  void StartAfter(double time) override {
    if (closes()) passed_on_ = std::max(passed_on_, StartOf(FrontierAt(time)));
  }

  void Preview() override {
    if (closes()) Emit(ReadAllAfter(passed_on_), ordinal_);
  }

  Snapshot Read(LiveReading& reading) override {
    reading.asks_from = -kInfinity;
    if (!has_windows() && !grouping_.aggregator().keyed()) TableOf(kNoWindow).EnsureOneGroup();
    double cutoff = listed_.cutoff();
    if (!previewed_.empty()) {
      NewestWindows listed = listed_;
      for (const auto& [slice, groups] : previewed_) listed.Admit(StartOf(slice));
      cutoff = listed.cutoff();
    }
    if (hop_) cutoff = CutoffOfHops(cutoff);
    reading.cut_at = std::max(reading.cut_at, cutoff);
    return Snapshot::Of(
        ReadAllAfter(hop_ ? cutoff - hop_->slide : std::nextafter(cutoff, -kInfinity)));
  }

  uint64_t MemoryBytes() const override { return bytes_ + listed_.MemoryBytes(); }

  std::string_view state_tag() const override { return closes() ? "closing windows" : "totals"; }

  void Save(WireWriter& out) const override { Save(slices_, out); }

  void TakeShare(WireWriter& out) override {
    Save(out);
    Save(std::exchange(previewed_, {}), out);
    grouping_.ForgetTable();
  }

  void Load(WireReader& in) override {
    grouping_.LoadLayout(in);
    in.Require(in.Get<bool>() == has_windows());
    listed_.Load(in);
    passed_on_ = in.Get<double>();
    frontier_ = in.Get<double>();
    ordinal_ = in.Get<uint64_t>();
    for (size_t left = in.GetSize(); left > 0 && in.ok(); --left) {
      const auto slice = in.Get<double>();
      if (!closes()) listed_.Admit(StartOf(slice));
      AggregateHashTable& groups = TableOf(slice);
      bytes_ -= groups.MemoryBytes();
      grouping_.Load(in, groups);
      bytes_ += groups.MemoryBytes();
    }
  }

 private:
  using Slices = std::map<double, AggregateHashTable>;

  bool has_windows() const { return upkeep().kind != Upkeep::Kind::kTotals; }
  bool closes() const { return upkeep().kind == Upkeep::Kind::kClosingWindows; }

  void Save(const Slices& slices, WireWriter& out) const {
    grouping_.SaveLayout(out);
    out.Put<uint8_t>(has_windows());
    listed_.Save(out);
    out.Put(passed_on_);
    out.Put(frontier_);
    out.Put(ordinal_);
    grouping_.Save(slices, out);
  }

  // Without hops, a slice is its own window.
  double StartOf(double slice) const { return hop_ ? FloorTo(slice, hop_->slide) : slice; }
  double FirstWindowOf(double slice) const {
    return hop_ ? FloorTo(slice - hop_->size, hop_->slide) + hop_->slide : slice;
  }
  bool IsClosed(double start) const {
    return start <= passed_on_ || (hop_ ? start + hop_->size <= frontier_ : start < frontier_);
  }

  // A slice is in many windows, so there can be too many of those while all slices are kept.
  double CutoffOfHops(double cutoff) const {
    std::set<double, std::greater<>> newest_first;
    for (const Slices* slices : {&slices_, &previewed_}) {
      for (const auto& [slice, groups] : *slices) newest_first.insert(slice);
    }
    auto left = static_cast<double>(context_.keep_windows);
    double oldest = kInfinity;  // Of the windows counted.
    for (const double slice : newest_first) {
      const double first = std::max(FirstWindowOf(slice), cutoff);
      const double last = std::min(StartOf(slice), oldest - hop_->slide);
      if (slice == kNoWindow || last < first) continue;
      const double windows = ((last - first) / hop_->slide) + 1;
      if (windows > left) return left > 0 ? last - ((left - 1) * hop_->slide) : oldest;
      left -= windows;
      oldest = first;
    }
    return cutoff;
  }

  double FrontierAt(double watermark) {
    const Columns one_row = {std::make_shared<Column>(Type::kNumber)};
    one_row[0]->numbers = {watermark};
    return watermark == -kInfinity
               ? watermark
               : frontier_of_->Evaluate({.columns = &one_row, .size = 1}, Mask::All(1)).numbers[0];
  }

  // A row counts in all its windows or in none.
  bool Admit(double slice) {
    if (closes()) return !IsClosed(FirstWindowOf(slice));
    return context_.previews || listed_.Admit(StartOf(slice));
  }

  AggregateHashTable& TableOf(double slice) {
    Slices& slices = context_.previews ? previewed_ : slices_;
    auto found = slices.find(slice);
    if (found != slices.end()) return found->second;
    found = slices.emplace(slice, grouping_.aggregator().MakeTable()).first;
    if (!context_.previews) bytes_ += found->second.MemoryBytes();
    return found->second;
  }

  void Fold(double slice, const Mask& rows) {
    AggregateHashTable& groups = TableOf(slice);
    const uint64_t before = groups.MemoryBytes();
    grouping_.Fold(rows, groups);
    if (!context_.previews) bytes_ += groups.MemoryBytes() - before;
  }

  void DropBefore(double time) {
    for (; !slices_.empty() && slices_.begin()->first < time; slices_.erase(slices_.begin())) {
      bytes_ -= std::min<uint64_t>(bytes_, slices_.begin()->second.MemoryBytes());
      grouping_.ForgetTable();
    }
  }

  RecordBatch ReadAllAfter(double start) {
    RecordBatch rows = ReadWindows(start, [](double /*start*/) { return true; });
    if (!std::exchange(previewed_, {}).empty()) grouping_.ForgetTable();
    return rows;
  }

  // Reads the windows after `last` for as long as they are wanted, and moves that on.
  RecordBatch ReadWindows(double& last, absl::FunctionRef<bool(double)> is_wanted) const {
    HopMerger::Slices tables;
    for (const Slices* slices : {&slices_, &previewed_}) {
      for (const auto& [slice, groups] : *slices) tables.emplace_hint(tables.end(), slice, &groups);
    }
    std::optional<HopMerger> hops;
    if (hop_) hops.emplace(tables, *hop_, grouping_.aggregator());
    RecordBatch rows(plan_.types);
    while (true) {
      const auto first = hop_ ? tables.lower_bound(last + hop_->slide) : tables.upper_bound(last);
      if (first == tables.end()) break;
      const double start =
          hop_ ? std::max(FirstWindowOf(first->first), last + hop_->slide) : first->first;
      if (!is_wanted(start)) break;
      last = start;
      if (start > first->first) {
        // Hops can leave gaps, and that slice lies in one.
        last -= hop_->slide;
        tables.erase(first);
        continue;
      }
      std::optional<AggregateHashTable> merged;
      if (hops) {
        merged = hops->MergeWindow(start);
      } else if (tables.count(start) > 1) {  // Rows of it were previewed too.
        merged = grouping_.aggregator().MakeTable();
        merged->Merge(*first->second);
        merged->Merge(*std::next(first)->second);
      }
      const AggregateHashTable& groups = merged ? *merged : *first->second;
      grouping_.Read(groups, std::span(rows.columns).subspan(has_windows()));
      if (!has_windows()) break;
      std::vector<double>& starts = rows.columns[0]->numbers;
      starts.resize(starts.size() + groups.size(),
                    start == kNoWindow ? kMissing : Canonical(start));
    }
    return rows;
  }

  std::optional<LogicalAggregate::Hop> hop_;
  Grouping grouping_;
  EvaluatorPtr time_;
  Slices slices_;
  Slices previewed_;
  uint64_t bytes_ = 0;
  NewestWindows listed_;

  EvaluatorPtr frontier_of_;
  double watermark_ = -kInfinity;
  double frontier_ = -kInfinity;   // No row of an earlier slice is to come.
  double passed_on_ = -kInfinity;  // The last window that has been.
  uint64_t ordinal_ = 0;
};

}  // namespace

LiveOperatorPtr CreateWindowTotals(const LogicalPlan& plan, LiveContext& context) {
  return std::make_unique<WindowTotals>(plan, context);
}

}  // namespace millrace
