#include "core/execution/expression/builtin_catalog.h"

#include "core/execution/expression/evaluator.h"
#include "core/function/registry.h"

namespace millrace {
namespace {

class Builtins final : public FunctionCatalog {
 public:
  const ScalarSignature* FindScalar(std::string_view name) const override {
    const ScalarFunction* function = FindScalarFunction(name);
    return function != nullptr ? &function->signature : nullptr;
  }

  const AggregateSignature* FindAggregate(std::string_view name) const override {
    return FindAggregateFunction(name);
  }

  std::vector<std::string> Names() const override { return FunctionNames(); }

  absl::StatusOr<Constant> Evaluate(const BoundExpression& expression) const override {
    EvaluationContext context;
    const EvaluatorPtr evaluator = Evaluator::Create(expression, context);
    const Scalar value = evaluator->Evaluate({.size = 1}, Mask::All(1)).At(0);
    MR_RETURN_IF_ERROR(context.fault);
    return Constant::From(value);
  }
};

}  // namespace

const FunctionCatalog& BuiltinCatalog() {
  static constinit const Builtins kBuiltins;
  return kBuiltins;
}

}  // namespace millrace
