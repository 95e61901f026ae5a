#include <algorithm>
#include <utility>

#include "core/execution/expression/nodes.h"

namespace millrace {
namespace {

// A bool that is at home as a mask, and is never missing.
class Condition : public Expr {
 public:
  Condition() : Expr(Type::kBool) {}

  Mask Test(const Batch& batch) override = 0;

  Vector Evaluate(const Batch& batch) final {
    flags_.assign(batch.size, 0);
    Test(batch).ForEach([&](size_t row) { flags_[row] = 1; });
    return {.numbers = flags_.data()};
  }

 private:
  std::vector<double> flags_;
};

class NumberComparison final : public Condition {
 public:
  NumberComparison(Comparison comparison, ExprPtr left, ExprPtr right)
      : comparison_(comparison), left_(std::move(left)), right_(std::move(right)) {}

  Mask Test(const Batch& batch) override {
    const std::span<const double> left(left_->Evaluate(batch).numbers, batch.size);
    if (const std::optional<Scalar> right = right_->constant())
      return Compare(comparison_, left, right->number);
    return Compare(comparison_, left, right_->Evaluate(batch).numbers);
  }

  bool MayHold(const Columns& block) const override {
    const std::optional<size_t> column = left_->column();
    const std::optional<Scalar> right = right_->constant();
    if (!column || !right) return true;
    const Bounds& zone = block[*column]->zone;
    switch (comparison_) {
      case Comparison::kLess: return zone.min < right->number;
      case Comparison::kLessOrEqual: return zone.min <= right->number;
      case Comparison::kEqual: return zone.min <= right->number && right->number <= zone.max;
      case Comparison::kGreaterOrEqual: return zone.max >= right->number;
      case Comparison::kGreater: return zone.max > right->number;
    }
    return true;
  }

 private:
  Comparison comparison_;
  ExprPtr left_;
  ExprPtr right_;
};

class All final : public Condition {
 public:
  explicit All(Exprs conditions) : conditions_(std::move(conditions)) {}

  Mask Test(const Batch& batch) override {
    Mask rows = Mask::All(batch.size);
    for (size_t i = 0; i < conditions_.size() && !rows.Empty(); ++i)
      rows &= conditions_[i]->Test(batch);
    return rows;
  }

  bool MayHold(const Columns& block) const override {
    return std::ranges::all_of(conditions_,
                               [&](const ExprPtr& part) { return part->MayHold(block); });
  }

 private:
  Exprs conditions_;
};

class Any final : public Condition {
 public:
  explicit Any(Exprs conditions) : conditions_(std::move(conditions)) {}

  Mask Test(const Batch& batch) override {
    Mask rows;
    for (const ExprPtr& condition : conditions_) rows |= condition->Test(batch);
    return rows;
  }

  bool MayHold(const Columns& block) const override {
    return std::ranges::any_of(conditions_,
                               [&](const ExprPtr& part) { return part->MayHold(block); });
  }

 private:
  Exprs conditions_;
};

class Not final : public Condition {
 public:
  explicit Not(ExprPtr condition) : condition_(std::move(condition)) {}

  Mask Test(const Batch& batch) override { return condition_->Test(batch) ^ Mask::All(batch.size); }

 private:
  ExprPtr condition_;
};

class IsPresent final : public Condition {
 public:
  explicit IsPresent(ExprPtr operand) : operand_(std::move(operand)) {}

  Mask Test(const Batch& batch) override { return operand_->Evaluate(batch).Present(batch.size); }

 private:
  ExprPtr operand_;
};

// The comparison that means the same with its sides swapped.
Comparison Mirror(Comparison comparison) {
  return static_cast<Comparison>(static_cast<int>(Comparison::kGreater) -
                                 static_cast<int>(comparison));
}

}  // namespace

ExprPtr MakeNumberComparison(Comparison comparison, ExprPtr left, ExprPtr right) {
  if (left->constant()) {
    std::swap(left, right);
    comparison = Mirror(comparison);
  }
  return std::make_unique<NumberComparison>(comparison, std::move(left), std::move(right));
}

ExprPtr MakeAll(Exprs conditions) { return std::make_unique<All>(std::move(conditions)); }

ExprPtr MakeAny(Exprs conditions) { return std::make_unique<Any>(std::move(conditions)); }

ExprPtr MakeNot(ExprPtr condition) { return std::make_unique<Not>(std::move(condition)); }

ExprPtr MakeIsPresent(ExprPtr operand) { return std::make_unique<IsPresent>(std::move(operand)); }

}  // namespace millrace
