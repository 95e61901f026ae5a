#include "core/execution/operators/pipeline.h"

#include <algorithm>

#include "core/vector/column_writer.h"

namespace millrace {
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
  Projection(std::vector<uint32_t> kept, Evaluators computed)
      : kept_(std::move(kept)),
        computed_(std::move(computed)),
        own_(kept_.size() + computed_.size()),
        output_(own_.size()) {}

  // The columns of a batch have one offset, so those kept are copied unless that can stay.
  void Apply(Batch& batch, Mask& rows) override {
    const bool shares = batch.offset == 0 || computed_.empty();
    for (size_t i = 0; i < kept_.size(); ++i)
      output_[i] =
          shares ? (*batch.columns)[kept_[i]] : Copy(batch.column(kept_[i]), batch.size, i);
    batch.columns = &output_;
    if (!shares) batch.offset = 0;
    for (size_t i = kept_.size(); i < output_.size(); ++i) {
      output_[i] = Copy(computed_[i - kept_.size()]->Evaluate(batch, rows), batch.size, i);
      std::ranges::transform(output_[i]->numbers, output_[i]->numbers.begin(), Canonical);
    }
  }

 private:
  const std::shared_ptr<Column>& Copy(const Vector& values, size_t size, size_t index) {
    std::shared_ptr<Column>& column = own_[index];
    if (column == nullptr) column = std::make_shared<Column>(values.physical);
    column->Resize(0);
    AppendSharingLabels(values, size, Mask::All(size), *column);
    return column;
  }

  std::vector<uint32_t> kept_;
  Evaluators computed_;
  Columns own_;
  Columns output_;
};

}  // namespace

Pipeline::OperatorPtr Pipeline::CreateOperator(const LogicalPlan& plan,
                                               EvaluationContext& context) {
  if (const auto* filter = plan.As<LogicalFilter>())
    return std::make_unique<Filter>(Evaluator::Create(filter->condition, context));
  const auto& project = std::get<LogicalProject>(plan.op);
  std::vector<uint32_t> all = FirstColumns(plan.types.size() - project.columns.size());
  return std::make_unique<Projection>(project.kept.value_or(std::move(all)),
                                      CreateEvaluators(project.columns, context));
}

Pipeline::OperatorPtr Pipeline::CreateSelection(std::span<const uint32_t> columns) {
  return std::make_unique<Projection>(std::vector(columns.begin(), columns.end()), Evaluators());
}

Pipeline::Pipeline(const LogicalPlan& top, EvaluationContext& context) {
  for (const LogicalPlan* plan = &top;
       plan->As<LogicalFilter>() != nullptr || plan->As<LogicalProject>() != nullptr;
       plan = &plan->inputs.front())
    Append(CreateOperator(*plan, context));
  std::ranges::reverse(operators_);
}

void Pipeline::ApplyFrom(size_t first, Batch& batch, Mask& rows) {
  for (size_t i = first; i < operators_.size() && !rows.Empty(); ++i)
    operators_[i]->Apply(batch, rows);
}

// A later operator's input is an earlier one's output, so it must be done with that first.
bool Pipeline::Continue(Batch& batch, Mask& rows) {
  for (size_t next = operators_.size(); next > 0; --next) {
    if (!operators_[next - 1]->Continue(batch, rows)) continue;
    ApplyFrom(next, batch, rows);
    return true;
  }
  return false;
}

}  // namespace millrace
