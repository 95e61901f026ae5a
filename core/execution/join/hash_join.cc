#include "core/execution/join/hash_join.h"

#include <algorithm>
#include <array>
#include <utility>

namespace millrace {
namespace {

using JoinKind = LogicalJoin::Kind;

Evaluators EvaluateSides(const LogicalJoin& join, BoundExpression LogicalJoin::Predicate::* side,
                         EvaluationContext& context) {
  Evaluators sides;
  for (const auto* predicates : {&join.keys, &join.bounds}) {
    for (const LogicalJoin::Predicate& each : *predicates)
      sides.push_back(Evaluator::Create(each.*side, context));
  }
  return sides;
}

std::vector<Type> TypesToBuild(const LogicalPlan& plan) {
  const auto& join = std::get<LogicalJoin>(plan.op);
  std::vector<Type> types;
  types.reserve(join.right_columns.size());
  for (const uint32_t column : join.right_columns) types.push_back(plan.inputs[1].types[column]);
  for (const LogicalJoin::Predicate& key : join.keys)
    types.push_back(IsString(key.right.type) ? Type::kCategory : key.right.type);
  for (const LogicalJoin::Predicate& bound : join.bounds) types.push_back(bound.right.type);
  types.push_back(Type::kInteger);
  return types;
}

// It lists pairs of rows, a batch at a time, and gathers their columns. Where it matters whether a
// left row has had any match, its pairs end with one that has the null row.
class JoinProbe final : public Pipeline::Operator {
 public:
  JoinProbe(JoinBuild& build, EvaluationContext& context)
      : build_(build),
        join_(std::get<LogicalJoin>(build.plan().op)),
        sides_(EvaluateSides(join_, &LogicalJoin::Predicate::left, context)),
        conditions_(CreateEvaluators(join_.conditions, context)),
        output_(build.plan().types) {}

  void Apply(Batch& batch, Mask& rows) override {
    input_ = batch;
    probe_.values.clear();
    for (const EvaluatorPtr& side : sides_) probe_.values.push_back(side->Evaluate(batch, rows));
    build_.index().Find(probe_, batch.size, rows, ranges_);
    waiting_.clear();
    rows.ForEach([&](size_t row) { waiting_.push_back(static_cast<uint32_t>(row)); });
    next_ = 0;
    Continue(batch, rows);
  }

  bool Continue(Batch& batch, Mask& rows) override {
    if (next_ == waiting_.size()) return false;
    const Mask ends = ListPairs();
    batch = Gather();
    rows = Mask::All(batch.size) ^ ends;
    for (size_t i = 0; i < conditions_.size() && !rows.Empty(); ++i)
      rows = conditions_[i]->Select(batch, rows);
    if (join_.tracks_right())
      rows.ForEach([&](size_t pair) { build_.matched()[right_[pair]] = 1; });
    const Mask alone = reports_left() ? JudgeLeftRows(rows, ends) : Mask();
    rows = join_.gives_pairs() ? rows | alone : alone;
    return true;
  }

 private:
  bool reports_left() const {
    return join_.gives_unmatched_left() || join_.kind == JoinKind::kSemi;
  }

  // Gives the pairs that end a row's.
  Mask ListPairs() {
    const bool is_sure = conditions_.empty();
    const bool needs_only_one = !join_.gives_pairs() && reports_left();
    Mask ends;
    size_t count = 0;
    for (; next_ < waiting_.size() && count < kBatchRows; ++next_) {
      const uint32_t row = waiting_[next_];
      JoinIndex::Range& range = ranges_[row];
      const bool is_done_already = is_sure
                                       ? !join_.gives_pairs() && !needs_only_one &&
                                             !range.empty() && build_.matched()[range.end - 1] != 0
                                       : needs_only_one && count == 0 && has_match_;
      if (is_done_already) range = {};
      if (is_sure && needs_only_one) range.end = std::min(range.end, range.begin + 1);
      const bool needs_end = reports_left() && (!is_sure || needs_only_one || range.empty());
      for (; !range.empty() && count < kBatchRows; ++count) {
        left_[count] = row;
        right_[count] = range.begin++;
      }
      if (!range.empty() || (needs_end && count == kBatchRows)) break;
      if (!needs_end) continue;
      left_[count] = row;
      right_[count] = build_.index().size();
      ends.Add(count++);
    }
    pairs_ = count;
    return ends;
  }

  Batch Gather() {
    auto column = output_.columns.begin();
    for (const uint32_t source : join_.left_columns)
      (*column++)->Gather(input_.column(source), std::span(left_).first(pairs_));
    for (const auto& source : build_.index().columns())
      (*column++)->Gather(source->From(0), std::span(right_).first(pairs_));
    if (join_.kind == JoinKind::kMark) (*column)->Resize(pairs_);
    for (size_t pair = 0; pair < pairs_; ++pair) ordinals_[pair] = input_.OrdinalAt(left_[pair]);
    return {.columns = &output_.columns, .size = pairs_, .ordinals = ordinals_.data()};
  }

  // Gives those of `ends` that are to come out.
  Mask JudgeLeftRows(const Mask& matches, const Mask& ends) {
    // A row's matches were then listed without an end.
    if (conditions_.empty() && join_.gives_pairs()) return ends;
    Mask alone;
    (matches | ends).ForEach([&](size_t pair) {
      const bool had_match = std::exchange(has_match_, !ends.Has(pair));
      if (has_match_) return;
      if (join_.kind == JoinKind::kMark)
        output_.columns.back()->numbers[pair] = Mark(had_match, left_[pair]);
      if (join_.kind == JoinKind::kMark || had_match == (join_.kind == JoinKind::kSemi))
        alone.Add(pair);
    });
    return alone;
  }

  double Mark(bool has_match, uint32_t row) const {
    if (has_match || build_.index().size() == 0) return has_match;
    return build_.index().has_null_key() || !probe_.values.front().Has(row) ? kMissing : 0;
  }

  JoinBuild& build_;
  const LogicalJoin& join_;
  Evaluators sides_;
  Evaluators conditions_;

  Batch input_;
  JoinIndex::Probe probe_;
  std::array<JoinIndex::Range, kBatchRows> ranges_;  // What is yet to be listed of each row.
  std::vector<uint32_t> waiting_;
  size_t next_ = 0;
  bool has_match_ = false;  // The left row that has yet to end.

  size_t pairs_ = 0;
  std::array<uint32_t, kBatchRows> left_{};
  std::array<uint32_t, kBatchRows> right_{};
  std::array<uint64_t, kBatchRows> ordinals_{};
  RecordBatch output_;
};

// Each worker's index has the rows in the same order.
class JoinRemainder final : public Sink {
 public:
  explicit JoinRemainder(std::shared_ptr<JoinBuild> build) : build_(std::move(build)) {}

  void Add(const Batch& /*batch*/, const Mask& /*rows*/) override {}
  size_t MemoryBytes() const override { return 0; }

  std::vector<std::string> TakePartials(size_t /*parts*/) override {
    return {std::string(build_->matched().begin(), build_->matched().end())};
  }

  absl::Status Merge(std::span<const std::string> partials) override {
    std::vector<uint8_t>& matched = build_->matched();
    for (const std::string& partial : partials) {
      if (partial.size() != matched.size()) return BadInput("a partial result is damaged");
      for (size_t row = 0; row < matched.size(); ++row) matched[row] |= partial[row];
    }
    return absl::OkStatus();
  }

  absl::StatusOr<RecordBatch> Finish(ResultInfo& /*info*/) override {
    const LogicalPlan& plan = build_->plan();
    const auto& join = std::get<LogicalJoin>(plan.op);
    std::vector<uint32_t> chosen;
    for (uint32_t row = 0; row < build_->index().size(); ++row) {
      if (build_->matched()[row] == (join.kind == JoinKind::kRightSemi)) chosen.push_back(row);
    }
    RecordBatch rows(plan.types);
    // Even rows that are only counted need a column.
    if (plan.types.empty()) rows.columns.push_back(std::make_shared<Column>(Type::kNumber));
    const size_t left = join.left_columns.size();
    for (size_t i = 0; i < rows.columns.size(); ++i) {
      i < left || plan.types.empty()
          ? rows.columns[i]->Resize(chosen.size())
          : rows.columns[i]->Gather(build_->index().columns()[i - left]->From(0), chosen);
    }
    return rows;
  }

 private:
  std::shared_ptr<JoinBuild> build_;
};

}  // namespace

JoinBuild::JoinBuild(const LogicalPlan& plan, EvaluationContext& context)
    : plan_(plan),
      join_(std::get<LogicalJoin>(plan.op)),
      sides_(EvaluateSides(join_, &LogicalJoin::Predicate::right, context)),
      rows_(TypesToBuild(plan)) {}

void JoinBuild::Add(const Batch& batch, const Mask& rows) {
  std::vector<Vector> columns;
  columns.reserve(join_.right_columns.size() + sides_.size());
  for (const uint32_t column : join_.right_columns) columns.push_back(batch.column(column));
  for (const EvaluatorPtr& side : sides_) columns.push_back(side->Evaluate(batch, rows));
  std::array<int64_t, kBatchRows> ordinals{};
  for (size_t row = 0; row < batch.size; ++row)
    ordinals[row] = static_cast<int64_t>(batch.OrdinalAt(row));
  columns.push_back({.physical = PhysicalType::kInt64, .integers = ordinals.data()});
  rows_.Append(columns, batch.size, rows);
}

size_t JoinBuild::MemoryBytes() const {
  return index_ ? index_->MemoryBytes() + matched_.size() : rows_.MemoryBytes();
}

std::vector<std::string> JoinBuild::TakePartials(size_t parts) {
  return rows_.TakePartials(parts, {});
}

absl::StatusOr<RecordBatch> JoinBuild::Finish(ResultInfo& /*info*/) {
  index_.emplace(join_, rows_.Take());
  if (join_.kind == JoinKind::kSingle && index_->size() > 1)
    return BadInput("a subquery that is used as a value gave more than one row; add LIMIT 1");
  if (join_.tracks_right()) matched_.resize(index_->size());
  return RecordBatch();
}

Pipeline::OperatorPtr CreateJoinProbe(JoinBuild& build, EvaluationContext& context) {
  return std::make_unique<JoinProbe>(build, context);
}

std::unique_ptr<Sink> CreateJoinRemainder(std::shared_ptr<JoinBuild> build) {
  return std::make_unique<JoinRemainder>(std::move(build));
}

}  // namespace millrace
