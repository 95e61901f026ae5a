// Aggregates over a frame that slides.

#include <bit>
#include <optional>
#include <vector>

#include "core/base/hash.h"
#include "core/execution/operators/sort.h"
#include "core/execution/over/window_function.h"
#include "core/function/aggregate/exact_quantile.h"
#include "core/function/registry.h"

namespace millrace {
namespace {

// Rows mostly share their frame with their peers, or with all their partition.
class FrameAggregate : public WindowFunction {
 public:
  FrameAggregate(const LogicalOver::Function& function, const SortedRows& sorted)
      : function_(function),
        filter_(function.filter ? sorted.column(*function.filter).numbers : nullptr) {}

  size_t Append(const FrameCursor& at, Column& out) final {
    if (std::exchange(last_frame_, at.frame) != at.frame) return Compute(at.frame, out);
    if (out.is_string()) {
      out.codes.push_back(out.codes.back());
    } else {
      out.Push(out.From(0).At(out.size() - 1));
    }
    return 0;
  }

 protected:
  // As Append().
  virtual size_t Compute(RowSpan frame, Column& out) = 0;

  const LogicalOver::Function& function() const { return function_; }
  bool Passes(size_t row) const { return filter_ == nullptr || filter_[row] > 0; }

 private:
  const LogicalOver::Function& function_;
  const double* filter_;
  std::optional<RowSpan> last_frame_;
};

// A state cannot give a row back, and to subtract would leave a residue. So the frame is in two
// parts. Rows enter the newer, which is one state. The older has a state from each of its rows to
// its end, and when it runs out the whole frame becomes the older. Each row is added twice in all.
class SlidingStates final : public FrameAggregate {
 public:
  SlidingStates(const LogicalOver::Function& function, const SortedRows& sorted)
      : FrameAggregate(function, sorted),
        type_(*FindStateType(function.state)),
        states_(type_.create(/*keyed=*/true)) {
    states_->Resize(kFirstOlder);
    if (!function.arguments.empty()) input_.values = sorted.column(function.arguments[0]);
    if (function.arguments.size() > 1) input_.order = sorted.column(function.arguments[1]);
    if (!type_.hashes_labels || !input_.values.is_string()) return;
    const StringDictionary& labels = *input_.values.labels;
    for (uint32_t code = 0; code < labels.size(); ++code)
      label_hashes_.push_back(HashText(labels[code]));
    input_.label_hashes = label_hashes_.data();
  }

  size_t MemoryBytes() const override { return states_->MemoryBytes(); }

 private:
  static constexpr uint32_t kNewer = 0;
  static constexpr uint32_t kWhole = 1;
  static constexpr uint32_t kFirstOlder = 2;

  size_t Compute(RowSpan frame, Column& out) override {
    if (frame.begin < older_.begin || frame.begin > older_.end || frame.end < newer_end_)
      StartOver(frame);
    for (; newer_end_ < frame.end; ++newer_end_) Add(newer_end_, kNewer);
    const bool has_older = frame.begin < older_.end;
    if (has_older) {
      states_->ClearGroup(kWhole);
      states_->MergeGroup(Older(frame.begin), kWhole);
      states_->MergeGroup(kNewer, kWhole);
    }
    states_->ReadGroup(function().finalizer, has_older ? kWhole : kNewer, out);
    return type_.grows ? frame.size() : 2;
  }

  // A state that grows is too costly to keep for each row, and is made again for each frame.
  void StartOver(RowSpan frame) {
    const bool slides = !type_.grows && frame.begin < newer_end_;
    older_ = {frame.begin, slides ? frame.end : frame.begin};
    newer_end_ = older_.end;
    states_->ClearGroup(kNewer);
    states_->Resize(kFirstOlder + older_.size());
    for (size_t row = older_.end; row-- > older_.begin;) {
      states_->ClearGroup(Older(row));
      Add(row, Older(row));
      if (row + 1 < older_.end) states_->MergeGroup(Older(row + 1), Older(row));
    }
  }

  uint32_t Older(size_t row) const {
    return static_cast<uint32_t>(kFirstOlder + row - older_.begin);
  }

  void Add(size_t row, uint32_t group) {
    if (Passes(row)) states_->AddRow(input_, row, group);
  }

  const StateType& type_;
  std::unique_ptr<Accumulator> states_;
  std::vector<uint64_t> label_hashes_;
  AggregateInput input_;
  RowSpan older_;
  size_t newer_end_ = 0;
};

// For exact quantiles and counts of distinct values. All the values are sorted once, and a Fenwick
// tree counts those of each rank that are in the frame.
class SlidingRanks final : public FrameAggregate {
 public:
  SlidingRanks(const LogicalOver::Function& function, const SortedRows& sorted)
      : FrameAggregate(function, sorted),
        values_(sorted.column(function.arguments[0])),
        ranks_(sorted.rows.rows()) {
    const SortKey key{function.arguments[0]};
    for (const uint32_t row : SortRows(sorted.rows, {&key, 1})) {
      if (!values_.Has(row)) break;
      if (examples_.empty() || !AreEqual(row, examples_.back())) examples_.push_back(row);
      ranks_[row] = static_cast<uint32_t>(examples_.size() - 1);
    }
    counts_.resize(examples_.size());
    tree_.resize(examples_.size() + 1);
  }

  size_t MemoryBytes() const override {
    return (ranks_.size() + (3 * tree_.size())) * sizeof(uint32_t);
  }

 private:
  bool AreEqual(size_t a, size_t b) const {
    if (values_.is_float()) return values_.numbers[a] == values_.numbers[b];
    return values_.is_string() ? values_.StringAt(a) == values_.StringAt(b)
                               : values_.IntegerAt(a) == values_.IntegerAt(b);
  }

  size_t Compute(RowSpan frame, Column& out) override {
    while (held_.end < frame.end) Count(held_.end++, 1);
    while (held_.begin > frame.begin) Count(--held_.begin, 1);
    while (held_.end > frame.end) Count(--held_.end, -1);
    while (held_.begin < frame.begin) Count(held_.begin++, -1);
    if (function().state == kDistinctState) {
      out.numbers.push_back(distinct_);
    } else if (total_ == 0) {
      out.Push({});
    } else {
      const QuantilePlace place = QuantilePlace::Among(total_, function().finalizer);
      Scalar value = ValueAt(place.rank);
      if (place.fraction > 0)
        value.number = place.Between(value.number, ValueAt(place.rank + 1).number);
      out.Push(value);
    }
    return std::bit_width(tree_.size());
  }

  void Count(size_t row, int change) {
    if (!values_.Has(row) || !Passes(row)) return;
    uint32_t& count = counts_[ranks_[row]];
    distinct_ += (count == 0) - (count + change == 0);
    count += change;
    total_ += change;
    for (size_t node = ranks_[row] + 1; node < tree_.size(); node += node & -node)
      tree_[node] += change;
  }

  // That which has so many before it in the frame.
  Scalar ValueAt(size_t before) const {
    size_t rank = 0;
    for (size_t step = std::bit_floor(tree_.size()); step > 0; step /= 2) {
      if (rank + step < tree_.size() && tree_[rank + step] <= before) before -= tree_[rank += step];
    }
    return values_.At(examples_[rank]);
  }

  Vector values_;
  std::vector<uint32_t> ranks_;     // Of each row's value, among the distinct ones.
  std::vector<uint32_t> examples_;  // A row of each rank.
  std::vector<uint32_t> counts_;
  std::vector<uint32_t> tree_;
  RowSpan held_;
  uint32_t total_ = 0;
  uint32_t distinct_ = 0;
};

}  // namespace

std::unique_ptr<WindowFunction> CreateFrameAggregate(const LogicalOver::Function& function,
                                                     const SortedRows& sorted) {
  const std::string& state = function.state;
  if (state == kDistinctState || state == kValuesState || state == kIntegerValuesState)
    return std::make_unique<SlidingRanks>(function, sorted);
  return std::make_unique<SlidingStates>(function, sorted);
}

}  // namespace millrace
