#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

#include "core/execution/expression/nodes.h"

namespace millrace {
namespace {

class ColumnRead final : public Expr {
 public:
  ColumnRead(Type type, size_t index) : Expr(type), index_(index) {}

  Vector Evaluate(const Batch& batch) override { return batch.column(index_); }
  std::optional<size_t> column() const override { return index_; }

 private:
  size_t index_;
};

class Constant final : public Expr {
 public:
  Constant(Type type, Scalar value) : Expr(type), repeated_(type) {
    if (repeated_.is_string()) {
      repeated_.PushString(value.text);
    } else {
      repeated_.numbers.push_back(value.number);
    }
  }

  Vector Evaluate(const Batch& batch) override {
    if (repeated_.size() < batch.size) {
      if (repeated_.is_string()) {
        repeated_.codes.resize(batch.size, uint32_t{repeated_.codes.front()});
      } else {
        repeated_.numbers.resize(batch.size, double{repeated_.numbers.front()});
      }
    }
    return repeated_.From(0);
  }

  std::optional<Scalar> constant() const override {
    if (repeated_.is_string()) return Scalar{.text = repeated_.From(0).StringAt(0)};
    return Scalar{.number = repeated_.numbers.front()};
  }

 private:
  Column repeated_;
};

class Arithmetic final : public Expr {
 public:
  Arithmetic(Type type, std::string operators, Exprs operands)
      : Expr(type), operators_(std::move(operators)), operands_(std::move(operands)) {}

  Vector Evaluate(const Batch& batch) override {
    result_.resize(batch.size);
    const double* left = operands_.front()->Evaluate(batch).numbers;
    for (size_t i = 0; i < operators_.size(); ++i) {
      Expr& right = *operands_[i + 1];
      switch (operators_[i]) {
        case '+': Apply(left, right, batch, std::plus()); break;
        case '-': Apply(left, right, batch, std::minus()); break;
        case '*': Apply(left, right, batch, std::multiplies()); break;
        case '/': Apply(left, right, batch, std::divides()); break;
        default: Apply(left, right, batch, [](double a, double b) { return std::fmod(a, b); });
      }
      left = result_.data();
    }
    return {.numbers = result_.data()};
  }

 private:
  // Plain loops, which the compiler vectorises.
  template <typename Operation>
  void Apply(const double* left, Expr& right, const Batch& batch, Operation operation) {
    if (const std::optional<Scalar> constant = right.constant()) {
      std::transform(left, left + batch.size, result_.begin(),
                     [operation, b = constant->number](double a) { return operation(a, b); });
    } else {
      std::transform(left, left + batch.size, right.Evaluate(batch).numbers, result_.begin(),
                     operation);
    }
  }

  std::string operators_;
  Exprs operands_;
  std::vector<double> result_;
};

class NumberCall final : public Expr {
 public:
  NumberCall(Type type, NumberKernel kernel, Exprs operands)
      : Expr(type), kernel_(std::move(kernel)), operands_(std::move(operands)) {}

  Vector Evaluate(const Batch& batch) override {
    arguments_.clear();
    for (const ExprPtr& operand : operands_) arguments_.push_back(operand->Evaluate(batch).numbers);
    result_.resize(batch.size);
    kernel_(arguments_, result_);
    return {.numbers = result_.data()};
  }

 private:
  NumberKernel kernel_;
  Exprs operands_;
  std::vector<const double*> arguments_;
  std::vector<double> result_;
};

}  // namespace

ExprPtr MakeColumn(Type type, size_t index) { return std::make_unique<ColumnRead>(type, index); }

ExprPtr MakeConstant(Type type, Scalar value) { return std::make_unique<Constant>(type, value); }

ExprPtr MakeArithmetic(Type type, std::string operators, Exprs operands) {
  return std::make_unique<Arithmetic>(type, std::move(operators), std::move(operands));
}

ExprPtr MakeNumberCall(Type type, NumberKernel kernel, Exprs operands) {
  return std::make_unique<NumberCall>(type, std::move(kernel), std::move(operands));
}

}  // namespace millrace
