#include "core/execution/operators/top_n.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "core/base/word.h"
#include "core/execution/operators/sort.h"
#include "core/vector/column_writer.h"

namespace millrace {
namespace {

// Holds the columns to show, then any others that it sorts by, then each row's ordinal.
class TopN final : public Sink {
 public:
  TopN(const LogicalSort& plan, std::span<const Type> input)
      : shown_(plan.columns.size()),
        sources_(plan.columns),
        keys_(plan.keys),
        offset_(plan.offset),
        limit_(plan.limit + std::min(plan.offset, kNoLimit - plan.limit)) {
    for (SortKey& key : keys_) {
      const size_t held = std::ranges::find(sources_, key.column) - sources_.begin();
      if (held == sources_.size()) sources_.push_back(key.column);
      key.column = static_cast<uint32_t>(held);
    }
    for (const size_t source : sources_) {
      types_.push_back(input[source]);
      writers_.emplace_back(Type::kText);
    }
    types_.push_back(Type::kInteger);
    keys_.push_back({static_cast<uint32_t>(sources_.size())});
    held_ = RecordBatch(types_);
  }

  void Add(const Batch& batch, const Mask& offered) override {
    offered_ += offered.Count();
    if (satisfied()) return;
    const Mask rows = sorted() ? Candidates(batch, offered) : offered;
    if (rows.Empty()) return;
    for (size_t i = 0; i < sources_.size(); ++i)
      writers_[i].Append(batch.column(sources_[i]), batch.size, rows, *held_.columns[i]);
    std::vector<int64_t>& ordinals = held_.columns.back()->integers;
    rows.ForEach(
        [&](size_t row) { ordinals.push_back(static_cast<int64_t>(batch.OrdinalAt(row))); });
    if (sorted() && held_.rows() / 2 > limit_) {
      held_ = Best(std::move(held_));
      trimmed_ = true;
    }
  }

  bool satisfied() const override { return limit_ == 0 || (!sorted() && held_.rows() >= limit_); }

  size_t MemoryBytes() const override { return held_.MemoryBytes(); }

  std::vector<std::string> TakePartials(size_t /*parts*/) override {
    WireWriter out;
    out.Put(std::exchange(offered_, 0));
    RecordBatch rows = TakeHeld();
    (rows.rows() > limit_ ? Best(std::move(rows)) : std::move(rows)).Save(out);
    return {std::move(out).Take()};
  }

  absl::Status Merge(std::span<const std::string> partials) override {
    for (const std::string& partial : partials) {
      WireReader in(partial);
      offered_ += in.Get<uint64_t>();
      held_.Append(RecordBatch::Load(in, types_));
      MR_RETURN_IF_ERROR(CheckPartialWasRead(in));
    }
    return absl::OkStatus();
  }

  absl::StatusOr<RecordBatch> Finish(ResultInfo& info) override {
    info.groups = std::exchange(offered_, 0);
    RecordBatch rows = Best(TakeHeld());
    if (offset_ > 0) {
      std::vector<uint32_t> rest(rows.rows() - std::min<uint64_t>(offset_, rows.rows()));
      std::iota(rest.begin(), rest.end(), static_cast<uint32_t>(offset_));
      rows = rows.Gather(rest);
    }
    rows.columns.resize(std::max<size_t>(shown_, 1));  // Even rows that are only counted need one.
    return rows;
  }

 private:
  bool sorted() const { return keys_.size() > 1; }

  RecordBatch TakeHeld() {
    trimmed_ = false;
    return std::exchange(held_, RecordBatch(types_));
  }

  // Any `limit_` rows rule out all whose first key is worse than each of theirs. Those tried are
  // the best at the latest trim, and the batch's last, which are its best where the key keeps
  // improving, as time does for the newest rows.
  Mask Candidates(const Batch& batch, Mask rows) const {
    const uint32_t first = keys_.front().column;
    // A later row that only equals one held can win by another key, but not by its ordinal.
    if (trimmed_) {
      const Scalar worst = held_.columns[first]->From(static_cast<size_t>(limit_ - 1)).At(0);
      rows &= MayBeat(batch, worst, /*ties_may_win=*/keys_.size() > 2);
    }
    if (rows.Count() / 2 > limit_)
      rows &= MayBeat(batch, WorstOfLast(batch, rows), /*ties_may_win=*/true);
    return rows;
  }

  // The worst first key among the last `limit_` of `rows`, which must have as many.
  Scalar WorstOfLast(const Batch& batch, const Mask& rows) const {
    const Vector values = batch.column(sources_[keys_.front().column]);
    auto row = static_cast<uint32_t>(batch.size);
    uint32_t worst = 0;
    for (uint64_t seen = 0; seen < limit_; ++seen) {
      --row;
      while (!rows.Has(row)) --row;
      if (seen == 0 || CompareRows(values, row, worst, keys_.front()) > 0) worst = row;
    }
    return values.At(worst);
  }

  // The rows whose first key may be better than `rival`.
  Mask MayBeat(const Batch& batch, const Scalar& rival, bool ties_may_win) const {
    const SortKey key = keys_.front();
    const Vector values = batch.column(sources_[key.column]);
    if (key.nulls_first) return Mask::All(batch.size);
    if (rival.missing()) return ties_may_win ? Mask::All(batch.size) : values.Present(batch.size);

    using enum Comparison;
    const Comparison better = key.descending ? kGreater : kLess;
    const Comparison no_worse = key.descending ? kGreaterOrEqual : kLessOrEqual;
    const Comparison wins = ties_may_win ? no_worse : better;
    if (values.is_float()) {
      const Bounds& zone = (*batch.columns)[sources_[key.column]]->zone;
      const double best = key.descending ? zone.max : zone.min;
      if (!Holds(wins, OrderedBits(best) <=> OrderedBits(rival.number))) return {};
      return Compare(wins, {values.numbers, batch.size}, rival.number);
    }
    return Mask::Where(batch.size, [&](size_t row) {
      return values.Has(row) && Holds(wins, rival.text ? values.StringAt(row) <=> rival.text
                                                       : values.IntegerAt(row) <=> *rival.integer);
    });
  }

  RecordBatch Best(RecordBatch frame) const {
    if (!sorted() && frame.rows() <= limit_ &&
        std::ranges::is_sorted(frame.columns.back()->integers))
      return frame;
    return frame.Gather(SortRows(frame, keys_, limit_));
  }

  size_t shown_;
  std::vector<uint32_t> sources_;  // The input column behind each one held.
  std::vector<SortKey> keys_;
  uint64_t offset_;
  uint64_t limit_;  // With the offset.
  std::vector<Type> types_;
  std::vector<ColumnWriter> writers_;
  RecordBatch held_;
  uint64_t offered_ = 0;
  bool trimmed_ = false;  // The first `limit_` rows held are sorted.
};

}  // namespace

std::unique_ptr<Sink> CreateTopN(const LogicalPlan& plan) {
  return std::make_unique<TopN>(std::get<LogicalSort>(plan.op), plan.inputs.front().types);
}

}  // namespace millrace
