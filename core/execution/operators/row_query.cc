#include "core/execution/operators/row_query.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "core/execution/operators/sort.h"
#include "core/vector/column_writer.h"

namespace millrace {
namespace {

// Holds the columns to show, then any others that it sorts by, then each row's
// ordinal, which breaks ties.
class RowQuery final : public Query {
 public:
  RowQuery(const Schema& input, Schema output, std::vector<size_t> sources,
           std::vector<SortKey> keys, uint64_t limit)
      : output_(std::move(output)),
        sources_(std::move(sources)),
        keys_(std::move(keys)),
        limit_(limit) {
    for (SortKey& key : keys_) {
      const auto held =
          static_cast<size_t>(std::ranges::find(sources_, key.column) - sources_.begin());
      if (held == sources_.size()) sources_.push_back(key.column);
      key.column = held;
    }
    for (const size_t source : sources_) {
      types_.push_back(input.types()[source]);
      writers_.emplace_back(Type::kText);
    }
    types_.push_back(Type::kNumber);
    keys_.push_back({sources_.size()});
    held_ = RecordBatch(types_);
  }

  bool satisfied() const override { return limit_ == 0 || (!sorted() && held_.rows() >= limit_); }

  size_t MemoryBytes() const override { return held_.MemoryBytes(); }

  absl::StatusOr<Result> Finish(std::span<const std::string_view> partials) override {
    RecordBatch all(types_);
    for (const std::string_view partial : partials) {
      MR_RETURN_IF_ERROR(
          ReadPartial(partial, [&](WireReader& in) { all.Append(RecordBatch::Load(in, types_)); }));
    }
    all = Best(std::move(all));
    all.columns.resize(output_.size());
    return Result{output_, std::move(all)};
  }

 private:
  bool sorted() const { return keys_.size() > 1; }

  void AddFiltered(const Batch& batch, const Mask& offered) override {
    const Mask rows = trimmed_ ? offered & MayBeatWorst(batch) : offered;
    if (satisfied() || rows.Empty()) return;
    for (size_t i = 0; i < sources_.size(); ++i) {
      writers_[i].Append(batch.column(sources_[i]), batch.size, rows, *held_.columns[i]);
    }
    std::vector<double>& ordinals = held_.columns.back()->numbers;
    rows.ForEach([&](size_t row) { ordinals.push_back(static_cast<double>(batch.ordinal + row)); });
    if (sorted() && held_.rows() / 2 > limit_) {
      held_ = Best(std::move(held_));
      trimmed_ = true;
    }
  }

  // Judged by the first key against the last of the best rows at the latest trim.
  // A later row that only equals it can win by another key, but not by its ordinal.
  Mask MayBeatWorst(const Batch& batch) const {
    const SortKey key = keys_.front();
    const bool ties_may_win = keys_.size() > 2;
    const Vector worst = held_.columns[key.column]->From(static_cast<size_t>(limit_ - 1));
    const Vector values = batch.column(sources_[key.column]);
    if (worst.Present(1).Empty())
      return ties_may_win ? Mask::All(batch.size) : values.Present(batch.size);
    if (values.is_string()) {
      const std::string_view bar = (*worst.labels)[worst.codes[0]];
      return Mask::Where(batch.size, [&](size_t row) {
        const int order = values.StringAt(row).value_or(bar).compare(bar);
        return order == 0 ? ties_may_win : (order > 0) == key.descending;
      });
    }
    using enum Comparison;
    const Comparison better = key.descending ? kGreater : kLess;
    const Comparison no_worse = key.descending ? kGreaterOrEqual : kLessOrEqual;
    return Compare(ties_may_win ? no_worse : better, {values.numbers, batch.size},
                   worst.numbers[0]);
  }

  RecordBatch Best(RecordBatch frame) const {
    const bool in_order = !sorted() && std::ranges::is_sorted(frame.columns.back()->numbers);
    if (in_order && frame.rows() <= limit_) return frame;
    std::vector<uint32_t> rows(frame.rows());
    std::iota(rows.begin(), rows.end(), 0);
    SortRows(frame, keys_, limit_, rows);
    return frame.Gather(rows);
  }

  absl::Status SaveAndReset(WireWriter& out) override {
    RecordBatch rows = std::exchange(held_, RecordBatch(types_));
    trimmed_ = false;
    (rows.rows() > limit_ ? Best(std::move(rows)) : std::move(rows)).Save(out);
    return absl::OkStatus();
  }

  Schema output_;
  std::vector<size_t> sources_;  // The input column behind each one held.
  std::vector<SortKey> keys_;
  uint64_t limit_;
  std::vector<Type> types_;
  std::vector<ColumnWriter> writers_;
  RecordBatch held_;
  bool trimmed_ = false;  // The first `limit_` rows held are sorted.
};

}  // namespace

absl::StatusOr<std::unique_ptr<Query>> CreateRowQuery(Options& options, const Schema& schema) {
  std::vector<std::string> names = options.Texts("select");
  const std::vector<std::string> sort = options.Texts("sort");
  const uint64_t limit = options.Count("limit").value_or(kNoLimit);
  options.Object("params");
  MR_RETURN_IF_ERROR(options.Finish());

  Schema output;
  std::vector<size_t> sources;
  for (const std::string& name : names.empty() ? schema.names() : names) {
    MR_ASSIGN_OR_RETURN(sources.emplace_back(), schema.Require(name, "select"));
    MR_RETURN_IF_ERROR(output.Add(name, schema.types()[sources.back()]));
  }
  MR_ASSIGN_OR_RETURN(std::vector<SortKey> keys, ParseSortKeys(sort, schema));
  return std::make_unique<RowQuery>(schema, std::move(output), std::move(sources), std::move(keys),
                                    limit);
}

}  // namespace millrace
