#pragma once

#include <string_view>
#include <vector>

#include "core/execution/expression/evaluator.h"
#include "core/vector/row_key.h"

namespace millrace {

// Works out the keys of one batch after another.
class BatchKeys {
 public:
  // `expression` must outlive this.
  void AddPart(const BoundExpression& expression, EvaluationContext& context) {
    evaluators_.push_back(Evaluator::Create(expression, context));
    types_.push_back(expression.type);
  }

  // Gives those of `rows` in which no part is null.
  Mask Evaluate(const Batch& batch, const Mask& rows) {
    Mask whole = rows;
    parts_.clear();
    for (const EvaluatorPtr& part : evaluators_)
      whole &= parts_.emplace_back(part->Evaluate(batch, rows)).Present(batch.size);
    return whole;
  }

  // It lasts until the next call.
  std::string_view At(size_t row) { return encoder_.Encode(parts_, row); }

  std::vector<Vector>& parts() { return parts_; }
  const std::vector<Type>& types() const { return types_; }

 private:
  Evaluators evaluators_;
  std::vector<Type> types_;
  std::vector<Vector> parts_;
  RowKeyEncoder encoder_;
};

}  // namespace millrace
