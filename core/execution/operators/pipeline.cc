#include "core/execution/operators/pipeline.h"

#include <algorithm>

#include "core/vector/column_writer.h"
#include "core/vector/record_batch.h"

namespace millrace {

class Pipeline::Operator {
 public:
  virtual ~Operator() = default;
  virtual void Apply(Batch& batch, Mask& rows) = 0;
};

namespace {

class Filter final : public Pipeline::Operator {
 public:
  explicit Filter(EvaluatorPtr condition) : condition_(std::move(condition)) {}

  void Apply(Batch& batch, Mask& rows) override { rows = condition_->Select(batch, rows); }

 private:
  EvaluatorPtr condition_;
};

class Projection final : public Pipeline::Operator {
 public:
  Projection(std::span<const Type> types, Evaluators computed)
      : computed_(std::move(computed)), output_(types) {}

  void Apply(Batch& batch, Mask& rows) override {
    const size_t given = output_.columns.size() - computed_.size();
    for (size_t i = 0; i < given; ++i) Set(batch.column(i), batch.size, *output_.columns[i]);
    batch.columns = &output_.columns;
    batch.offset = 0;
    for (size_t i = 0; i < computed_.size(); ++i) {
      Column& column = *output_.columns[given + i];
      Set(computed_[i]->Evaluate(batch, rows), batch.size, column);
      std::ranges::transform(column.numbers, column.numbers.begin(), Canonical);
    }
  }

 private:
  static void Set(const Vector& values, size_t size, Column& column) {
    column.Resize(0);
    AppendSharingLabels(values, size, Mask::All(size), column);
  }

  Evaluators computed_;
  RecordBatch output_;
};

}  // namespace

Pipeline::Pipeline(const LogicalPlan& top, EvaluationContext& context) : source_(&top) {
  for (;; source_ = &source_->inputs.front()) {
    if (const auto* filter = std::get_if<LogicalFilter>(&source_->op)) {
      first_condition_ = &filter->condition;
      operators_.push_back(std::make_unique<Filter>(Evaluator::Create(filter->condition, context)));
    } else if (const auto* project = std::get_if<LogicalProject>(&source_->op)) {
      first_condition_ = nullptr;
      operators_.push_back(std::make_unique<Projection>(
          source_->types, CreateEvaluators(project->columns, context)));
    } else {
      break;
    }
  }
  std::ranges::reverse(operators_);
}

Pipeline::Pipeline(Pipeline&&) noexcept = default;
Pipeline::~Pipeline() = default;

void Pipeline::Apply(Batch& batch, Mask& rows) {
  for (size_t i = 0; i < operators_.size() && !rows.Empty(); ++i) operators_[i]->Apply(batch, rows);
}

bool Pipeline::MayMatch(const Columns& block) const {
  return first_condition_ == nullptr || MayHold(*first_condition_, block);
}

}  // namespace millrace
