#include "core/execution/expression/evaluator.h"

#include <algorithm>

namespace millrace {
namespace {

class ColumnReference final : public Evaluator {
 public:
  explicit ColumnReference(size_t index) : index_(index) {}

  Vector Evaluate(const Batch& batch, const Mask& /*wanted*/) override {
    return batch.column(index_);
  }

 private:
  size_t index_;
};

class Repeated final : public Evaluator {
 public:
  Repeated(Type type, const Scalar& value) : value_(value), rows_(type) { rows_.Push(value); }

  Vector Evaluate(const Batch& batch, const Mask& /*wanted*/) override {
    if (rows_.is_string()) rows_.codes.resize(kBatchRows, uint32_t{rows_.codes.front()});
    while (rows_.size() < batch.size) rows_.Push(value_);
    return rows_.From(0);
  }

 private:
  Scalar value_;
  Column rows_;
};

class IntegerCast final : public Evaluator {
 public:
  IntegerCast(Type type, EvaluatorPtr operand) : operand_(std::move(operand)), result_(type) {}

  Vector Evaluate(const Batch& batch, const Mask& wanted) override {
    const Vector input = operand_->Evaluate(batch, wanted);
    result_.Resize(batch.size);
    switch (result_.physical) {
      case PhysicalType::kFloat64: ToNumbers(input, result_.numbers); break;
      case PhysicalType::kInt64: ToIntegers<int64_t>(input, result_.integers); break;
      default: ToIntegers<Int128>(input, result_.huge_integers);
    }
    return result_.From(0);
  }

 private:
  static void ToNumbers(const Vector& input, std::span<double> out) {
    const auto convert = [&](const auto* integers) {
      for (size_t row = 0; row < out.size(); ++row) out[row] = static_cast<double>(integers[row]);
    };
    input.physical == PhysicalType::kInt64 ? convert(input.integers) : convert(input.huge_integers);
    (input.Present(out.size()) ^ Mask::All(out.size())).ForEach([&](size_t row) {
      out[row] = kMissing;
    });
  }

  // A row that is not wanted may hold any number.
  template <typename Integer>
  void ToIntegers(const Vector& input, std::span<Integer> out) {
    result_.nulls.resize(out.size());
    uint8_t* const nulls = result_.nulls.data();
    const double* const counts = input.numbers;
    if (!input.is_float()) {
      for (size_t row = 0; row < out.size(); ++row) {
        nulls[row] = !input.Has(row);
        out[row] = static_cast<Integer>(input.IntegerAt(row));
      }
      return;
    }
    for (size_t row = 0; row < out.size(); ++row) {
      const bool fits = counts[row] >= -0x1p63 && counts[row] < 0x1p63;
      out[row] = static_cast<int64_t>(fits ? counts[row] : 0);
      nulls[row] = !fits;
    }
  }

  EvaluatorPtr operand_;
  Column result_;
};

// A row's ordinal, and then how many rows before it have the same.
class Position final : public Evaluator {
 public:
  Vector Evaluate(const Batch& batch, const Mask& wanted) override {
    result_.resize(batch.size);
    wanted.ForEach([&](size_t row) {
      const Int128 ordinal = batch.OrdinalAt(row);
      result_[row] = last_ = last_ >> 64 == ordinal ? last_ + 1 : ordinal << 64;
    });
    return {.physical = PhysicalType::kInt128, .huge_integers = result_.data()};
  }

 private:
  std::vector<Int128> result_;
  Int128 last_ = -1;
};

}  // namespace

EvaluatorPtr Evaluator::Create(const BoundExpression& expression, EvaluationContext& context) {
  using enum BoundExpression::Kind;
  switch (expression.kind) {
    case kColumn: return std::make_unique<ColumnReference>(expression.column);
    case kConstant:
      return std::make_unique<Repeated>(expression.type, expression.value.As(expression.type));
    case kNow: return std::make_unique<Repeated>(expression.type, Scalar{context.now});
    case kCast:
      return std::make_unique<IntegerCast>(expression.type,
                                           Create(expression.operands[0], context));
    case kPosition: return std::make_unique<Position>();
    case kArithmetic: return CreateArithmetic(expression, context);
    case kIf:
    case kIn:
    case kCall: return CreateCall(expression, context);
    default: return CreateCondition(expression, context);
  }
}

Evaluators CreateEvaluators(const BoundExpressions& expressions, EvaluationContext& context) {
  Evaluators evaluators;
  for (const BoundExpression& each : expressions)
    evaluators.push_back(Evaluator::Create(each, context));
  return evaluators;
}

absl::Status IntegerOverflow(Type type) {
  return LimitExceeded("an integer result does not fit ", type == Type::kInteger ? 64 : 128,
                       " bits; divide an operand by 1 to work in float64");
}

}  // namespace millrace
