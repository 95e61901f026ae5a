#include <algorithm>
#include <cmath>
#include <functional>
#include <type_traits>

#include "core/execution/expression/evaluator.h"

namespace millrace {
namespace {

// As std::fmod(), which works a bit at a time. Most operands are whole.
double Remainder(double dividend, double divisor) {
  if (std::abs(dividend) < 0x1p62 && std::abs(divisor) >= 1 && std::abs(divisor) < 0x1p62) {
    const auto left = static_cast<int64_t>(dividend);
    const auto right = static_cast<int64_t>(divisor);
    if (static_cast<double>(left) == dividend && static_cast<double>(right) == divisor)
      return std::copysign(static_cast<double>(left % right), dividend);
  }
  return std::fmod(dividend, divisor);
}

class FloatArithmetic final : public Evaluator {
 public:
  FloatArithmetic(const BoundExpression& expression, EvaluationContext& context)
      : expression_(expression), operands_(CreateEvaluators(expression.operands, context)) {}

  Vector Evaluate(const Batch& batch, const Mask& wanted) override {
    result_.resize(batch.size);
    const double* left = operands_.front()->Evaluate(batch, wanted).numbers;
    for (size_t i = 1; i < operands_.size(); ++i) {
      const BoundExpression& operand = expression_.operands[i];
      const double* right =
          operand.is_constant() ? nullptr : operands_[i]->Evaluate(batch, wanted).numbers;
      const double constant = operand.value.number;
      switch (expression_.name[i - 1]) {
        case '+': Apply(left, right, constant, std::plus()); break;
        case '-': Apply(left, right, constant, std::minus()); break;
        case '*': Apply(left, right, constant, std::multiplies()); break;
        case '/': Apply(left, right, constant, std::divides()); break;
        default: Apply(left, right, constant, [](double a, double b) { return Remainder(a, b); });
      }
      left = result_.data();
    }
    return {.numbers = result_.data()};
  }

 private:
  // Plain loops, which the compiler vectorises. `constant` stands for a null `right`.
  template <typename Operation>
  void Apply(const double* left, const double* right, double constant, Operation operation) {
    const double* end = left + result_.size();
    if (right == nullptr) {
      std::transform(left, end, result_.begin(), [=](double a) { return operation(a, constant); });
    } else {
      std::transform(left, end, right, result_.begin(), operation);
    }
  }

  const BoundExpression& expression_;
  Evaluators operands_;
  std::vector<double> result_;
};

// Overflow is a fault, and a quotient or remainder by zero is missing.
template <typename Integer>
class IntegerArithmetic final : public Evaluator {
 public:
  IntegerArithmetic(const BoundExpression& expression, EvaluationContext& context)
      : expression_(expression),
        context_(context),
        operands_(CreateEvaluators(expression.operands, context)) {}

  Vector Evaluate(const Batch& batch, const Mask& wanted) override {
    result_.resize(batch.size);
    Mask present = wanted;
    Mask overflowed;
    for (size_t i = 0; i < operands_.size(); ++i) {
      const Vector operand = operands_[i]->Evaluate(batch, wanted);
      present &= operand.Present(batch.size);
      const auto apply = [&, result = result_.data()](auto operation) {
        present.ForEach([&](size_t row) {
          const auto right = static_cast<Integer>(operand.IntegerAt(row));
          if ((operation == '%' || operation == '/') && right == 0) return present.Remove(row);
          if (!Apply(operation, right, result[row])) overflowed.Add(row);
        });
      };
      switch (i == 0 ? '=' : expression_.name[i - 1]) {
        case '=': apply(Operation<'='>()); break;
        case '+': apply(Operation<'+'>()); break;
        case '-': apply(Operation<'-'>()); break;
        case '%': apply(Operation<'%'>()); break;
        default: apply(expression_.name[i - 1]);
      }
    }
    if (!(overflowed & present).Empty()) context_.fault.Update(IntegerOverflow(expression_.type));

    nulls_.assign(batch.size, 0);
    (present ^ Mask::All(batch.size)).ForEach([&](size_t row) {
      nulls_[row] = 1;
      result_[row] = 0;
    });
    Vector result{.physical = PhysicalTypeOf(expression_.type), .nulls = nulls_.data()};
    if constexpr (std::is_same_v<Integer, int64_t>) {
      result.integers = result_.data();
    } else {
      result.huge_integers = result_.data();
    }
    return result;
  }

 private:
  // The usual ones get a loop of their own.
  template <char kSign>
  using Operation = std::integral_constant<char, kSign>;

  ABSL_ATTRIBUTE_ALWAYS_INLINE static bool Apply(char operation, Integer right, Integer& left) {
    switch (operation) {
      case '+': return !__builtin_add_overflow(left, right, &left);
      case '-': return !__builtin_sub_overflow(left, right, &left);
      case '*': return !__builtin_mul_overflow(left, right, &left);
      case '%': left = right == -1 ? 0 : left % right; return true;
      case '/':
        if (right == -1) return !__builtin_sub_overflow(Integer{0}, left, &left);
        left /= right;
        return true;
      default: left = right; return true;
    }
  }

  const BoundExpression& expression_;
  EvaluationContext& context_;
  Evaluators operands_;
  std::vector<Integer> result_;
  std::vector<uint8_t> nulls_;
};

}  // namespace

EvaluatorPtr CreateArithmetic(const BoundExpression& expression, EvaluationContext& context) {
  if (expression.type == Type::kInteger)
    return std::make_unique<IntegerArithmetic<int64_t>>(expression, context);
  if (expression.type == Type::kHugeInt)
    return std::make_unique<IntegerArithmetic<Int128>>(expression, context);
  return std::make_unique<FloatArithmetic>(expression, context);
}

}  // namespace millrace
