#include "core/planner/sql/context.h"

#include <algorithm>
#include <utility>

namespace millrace::sql {
namespace {

int HeightOf(const BoundExpression& expression) {
  int height = 0;
  for (const BoundExpression& operand : expression.operands)
    height = std::max(height, HeightOf(operand));
  return height + 1;
}

bool CanBeFolded(const BoundExpression& expression) {
  return !expression.operands.empty() &&
         std::ranges::all_of(expression.operands, &BoundExpression::is_constant);
}

absl::Status TooDeep() { return LimitExceeded("the SQL is nested past the limit of 256 levels"); }

}  // namespace

Value Context::Fail(size_t offset, const absl::Status& fault) {
  if (ok()) status_ = InSql(spec.text, offset, fault);
  return {.offset = offset};
}

Value Context::Refuse(size_t offset, std::string_view what, std::string_view advice) {
  return Fail(offset, Unsupported(what, " is not supported", advice.empty() ? "" : "; ", advice));
}

// The parser has not counted the levels that the names of WITH stand for.
Context::Descent::Descent(Context& context, size_t offset) : context_(context) {
  if (++context.depth_ > 2 * kMaxExpressionDepth) context.Fail(offset, TooDeep());
}

Value Context::Copy(const Value& value, size_t offset) {
  value.bound.ForEachPart([&](const BoundExpression& /*part*/) { CountTerm(offset); });
  if (HeightOf(value.bound) > kMaxExpressionDepth) Fail(offset, TooDeep());
  return ok() ? Value{value.bound, value.type, offset, value.adapts} : Value{.offset = offset};
}

void Context::CountTerm(size_t offset) {
  if (++terms_ == kMaxSqlTerms)
    Fail(offset, LimitExceeded("the SQL comes to more terms than the limit of 200,000"));
}

void Context::CountOperator() {
  if (++operators_ == kMaxSqlOperators)
    Fail(0, LimitExceeded("the SQL comes to more steps than the limit of 1,000"));
}

uint32_t Context::NewColumn(std::string name) {
  CountTerm(0);
  column_names_.push_back(std::move(name));
  return static_cast<uint32_t>(column_names_.size() - 1);
}

const Context::Origin* Context::OriginOf(const Value& value) const {
  const auto found = value.bound.is_column() ? origins_.find(value.bound.column) : origins_.end();
  return found == origins_.end() ? nullptr : &found->second;
}

void Context::Need(const Value& value, ColumnNeed need) const {
  const Origin* origin = OriginOf(value);
  if (uses == nullptr || origin == nullptr) return;
  need.verbatim = !need.type && !need.ordered;
  need.tells_apart = need.matched && !need.ordered;
  need.is_for_sql = true;
  (*uses)[origin->table].uses.push_back({origin->name, need});
}

Value Context::Fold(Value value) const {
  if (!ok()) return NullOf(value.type, value.offset);
  if (!CanBeFolded(value.bound)) return value;
  if (absl::StatusOr<Constant> constant = functions_.Evaluate(value.bound); constant.ok())
    value.bound = BoundExpression::Literal(value.bound.type, *std::move(constant));
  return value;
}

Value Context::Call(std::string_view function, SqlType type, BoundExpressions operands,
                    size_t offset, const TimeZone& zone) const {
  return Fold(
      {BoundExpression::Call(function, type.stored(), std::move(operands), zone), type, offset});
}

Value Context::Evaluate(Value value) {
  if (!ok() || !CanBeFolded(value.bound)) return value;
  Fail(value.offset, functions_.Evaluate(value.bound).status());
  return Fold(std::move(value));
}

Value NullOf(SqlType type, size_t offset) {
  return {BoundExpression::Literal(type.stored(), {}), type, offset};
}

Value IntegerValue(Int128 value, size_t offset) {
  const SqlType type = FitsInt64(value) ? SqlType::kBigInt : SqlType::kHugeInt;
  return {BoundExpression::Literal(type.stored(), Constant::From({.integer = value})), type,
          offset};
}

BoundExpression TextLiteral(std::string_view text) {
  return BoundExpression::Literal(Type::kCategory, {.text = std::string(text)});
}

Value AsBigInt(const Context& context, Value count) {
  return context.Fold(
      {BoundExpression::Unary(BoundExpression::Kind::kCast, Type::kInteger, std::move(count.bound)),
       SqlType::kBigInt, count.offset});
}

}  // namespace millrace::sql
