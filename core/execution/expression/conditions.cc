#include <algorithm>

#include "core/execution/expression/evaluator.h"

namespace millrace {
namespace {

using Node = BoundExpression::Kind;

// A comparison with any constant on its right.
struct Sides {
  explicit Sides(const BoundExpression& test)
      : swapped(test.operands[0].is_constant()),
        left(test.operands[swapped]),
        right(test.operands[!swapped]),
        comparison(swapped ? Mirrored(test.comparison) : test.comparison) {}

  bool swapped;
  const BoundExpression& left;
  const BoundExpression& right;
  Comparison comparison;
};

// A bool that is at home as a mask.
class Condition final : public Evaluator {
 public:
  Condition(const BoundExpression& expression, EvaluationContext& context)
      : expression_(expression), operands_(CreateEvaluators(expression.operands, context)) {}

  Vector Evaluate(const Batch& batch, const Mask& wanted) override {
    Mask unknown;
    const Mask holds =
        expression_.is_three_valued ? Decide(batch, wanted, unknown) : Select(batch, wanted);
    flags_.assign(batch.size, 0);
    holds.ForEach([&](size_t row) { flags_[row] = 1; });
    unknown.ForEach([&](size_t row) { flags_[row] = kMissing; });
    return {.numbers = flags_.data()};
  }

  Mask Select(const Batch& batch, const Mask& wanted) override {
    switch (expression_.kind) {
      case Node::kAll: return SelectAll(batch, wanted);
      case Node::kAny: return SelectAny(batch, wanted);
      case Node::kNot:
        if (Mask unknown; expression_.is_three_valued) return Decide(batch, wanted, unknown);
        return wanted ^ operands_[0]->Select(batch, wanted);
      case Node::kIsPresent:
        return wanted & operands_[0]->Evaluate(batch, wanted).Present(batch.size);
      default: return wanted & CompareSides(batch, wanted, nullptr);
    }
  }

 private:
  Mask SelectAll(const Batch& batch, Mask rows) {
    for (size_t i = 0; i < operands_.size() && !rows.Empty(); ++i)
      rows = operands_[i]->Select(batch, rows);
    return rows;
  }

  Mask SelectAny(const Batch& batch, const Mask& wanted) {
    Mask rows;
    for (const EvaluatorPtr& operand : operands_) rows |= operand->Select(batch, wanted ^ rows);
    return rows;
  }

  // As Select(), and also finds the rows where it is unknown.
  Mask Decide(const Batch& batch, const Mask& wanted, Mask& unknown) {
    const Node kind = expression_.kind;
    if (kind == Node::kIsPresent) return Select(batch, wanted);
    if (Mask present; kind == Node::kComparison) {
      const Mask holds = CompareSides(batch, wanted, &present);
      unknown = wanted ^ (wanted & present);
      return wanted & holds;
    }
    // One operand of this value settles it, whatever the others are.
    const double deciding = kind == Node::kAny ? 1 : 0;
    Mask open = wanted;
    for (size_t i = 0; i < operands_.size() && !open.Empty(); ++i) {
      const std::span<const double> values(operands_[i]->Evaluate(batch, open).numbers, batch.size);
      open ^= open & Compare(Comparison::kEqual, values, deciding);
      unknown = open & (unknown | (open ^ Present(values)));
    }
    return kind == Node::kAll ? open ^ unknown : wanted ^ open;
  }

  // If it is given `present`, that becomes the rows that have both sides.
  Mask CompareSides(const Batch& batch, const Mask& wanted, Mask* present) {
    const Sides sides(expression_);
    const Vector left = operands_[sides.swapped]->Evaluate(batch, wanted);
    if (left.is_float() && sides.right.is_constant() && present == nullptr)
      return Compare(sides.comparison, {left.numbers, batch.size}, sides.right.value.number);
    const Vector right = operands_[!sides.swapped]->Evaluate(batch, wanted);
    const auto both = [&] { return left.Present(batch.size) & right.Present(batch.size); };
    if (present != nullptr) *present = both();
    if (left.is_float())
      return Compare(sides.comparison, {left.numbers, batch.size}, right.numbers);
    const bool if_less = Holds(sides.comparison, std::strong_ordering::less);
    const bool if_equal = Holds(sides.comparison, std::strong_ordering::equal);
    const bool if_greater = Holds(sides.comparison, std::strong_ordering::greater);
    const auto holds = [=](auto a, auto b) {
      return ((a < b) & if_less) | ((a == b) & if_equal) | ((a > b) & if_greater);
    };
    if (left.physical == PhysicalType::kInt64 && right.physical == PhysicalType::kInt64)
      return both() & Mask::Where(batch.size, [=, a = left.integers, b = right.integers](
                                                  size_t row) { return holds(a[row], b[row]); });
    return both() & Mask::Where(batch.size, [&](size_t row) {
             return holds(left.IntegerAt(row), right.IntegerAt(row));
           });
  }

  const BoundExpression& expression_;
  Evaluators operands_;
  std::vector<double> flags_;
};

}  // namespace

EvaluatorPtr CreateCondition(const BoundExpression& expression, EvaluationContext& context) {
  if (expression.kind == Node::kComparison && IsString(expression.operands[0].type))
    return CreateCall(expression, context);
  return std::make_unique<Condition>(expression, context);
}

bool MayHold(const BoundExpression& condition, const Columns& block) {
  const auto part_may_hold = [&](const BoundExpression& part) { return MayHold(part, block); };
  if (condition.kind == Node::kAll) return std::ranges::all_of(condition.operands, part_may_hold);
  if (condition.kind == Node::kAny) return std::ranges::any_of(condition.operands, part_may_hold);
  if (condition.kind != Node::kComparison) return true;

  const Sides sides(condition);
  if (sides.left.kind != Node::kColumn || !sides.right.is_constant() || IsString(sides.left.type))
    return true;
  const Bounds& zone = block[sides.left.column]->zone;
  const double bound = sides.right.value.number;
  // Integers that differ can round to the same float64.
  const bool rounded = IsInteger(sides.left.type);
  switch (sides.comparison) {
    case Comparison::kLess: return rounded ? zone.min <= bound : zone.min < bound;
    case Comparison::kLessOrEqual: return zone.min <= bound;
    case Comparison::kEqual: return zone.min <= bound && bound <= zone.max;
    case Comparison::kGreaterOrEqual: return zone.max >= bound;
    case Comparison::kGreater: return rounded ? zone.max >= bound : zone.max > bound;
  }
  return true;
}

}  // namespace millrace
