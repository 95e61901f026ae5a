#include "core/execution/window/key_filter.h"

#include <algorithm>

#include "core/vector/record_batch.h"
#include "core/vector/row_key.h"

namespace millrace {
namespace {

using ExpressionKind = BoundExpression::Kind;

bool ReadsOnlyKeys(const BoundExpression& expression, size_t keys) {
  return !expression.ReadsAny([&](uint32_t column) { return column < 1 || column > keys; });
}

// The constant that `condition` says the column equals, or null.
const BoundExpression* RequiredValue(const BoundExpression& condition, size_t column) {
  if (condition.kind != ExpressionKind::kComparison || condition.comparison != Comparison::kEqual)
    return nullptr;
  const bool is_first = condition.operands[0].is_constant();
  const BoundExpression& value = condition.operands[!is_first];
  const BoundExpression& name = condition.operands[is_first];
  const bool fits = name.kind == ExpressionKind::kColumn && name.column == column &&
                    value.is_constant() && !value.is_null() &&
                    PhysicalTypeOf(value.type) == PhysicalTypeOf(name.type);
  return fits ? &value : nullptr;
}

}  // namespace

KeyFilter::KeyFilter(const LogicalPlan& reading, double now) : context_{.now = now} {
  const LogicalPlan& window = *reading.Find<LogicalWindow>();
  const size_t keys = std::get<LogicalWindow>(window.op).aggregate.keys.size();
  types_ = std::span(window.types).first(1 + keys);
  // The window's own filter lies below it.
  const LogicalPlan* having = reading.Find<LogicalFilter>();
  if (keys == 0 || having == nullptr || having->Find<LogicalWindow>() == nullptr) return;
  Gather(std::get<LogicalFilter>(having->op).condition);
  only_key_ = FindOnlyKey();
}

void KeyFilter::Gather(const BoundExpression& condition) {
  if (condition.kind == ExpressionKind::kAll) {
    for (const BoundExpression& operand : condition.operands) Gather(operand);
  } else if (ReadsOnlyKeys(condition, types_.size() - 1)) {
    conditions_.push_back(&condition);
    evaluators_.push_back(Evaluator::Create(condition, context_));
  }
}

std::optional<std::string> KeyFilter::FindOnlyKey() const {
  const RecordBatch row(types_);
  std::vector<Vector> parts;
  for (size_t column = 1; column < types_.size(); ++column) {
    const auto pins = std::ranges::find_if(
        conditions_, [&](const auto* each) { return RequiredValue(*each, column) != nullptr; });
    if (pins == conditions_.end()) return std::nullopt;
    row.columns[column]->Push(RequiredValue(**pins, column)->value.As(types_[column]));
    parts.push_back(row.columns[column]->From(0));
  }
  std::string key;
  EncodeRowKey(parts, 0, key);
  return key;
}

std::vector<uint32_t> KeyFilter::Choose(const AggregateHashTable& groups) {
  std::vector<uint32_t> chosen;
  if (only_key_) {
    if (const std::optional<uint32_t> group = groups.Find(*only_key_)) chosen.push_back(*group);
    return chosen;
  }
  std::vector<uint32_t> codes(groups.size());
  for (uint32_t group = 0; group < groups.size(); ++group)
    codes[group] = keys_.Intern(groups.key(group));
  while (passes_.size() < keys_.size()) JudgeNewKeys();
  for (uint32_t group = 0; group < groups.size(); ++group) {
    if (passes_[codes[group]]) chosen.push_back(group);
  }
  return chosen;
}

// A batch of them. Any fault is left for `having` itself to meet.
void KeyFilter::JudgeNewKeys() {
  const size_t count = std::min(kBatchRows, keys_.size() - passes_.size());
  const RecordBatch rows(types_);
  bool is_readable = true;
  for (size_t row = 0; row < count; ++row)
    is_readable &= DecodeRowKey(keys_[passes_.size() + row], std::span(rows.columns).subspan(1));
  Mask passed = Mask::All(count);
  for (const EvaluatorPtr& evaluator : evaluators_) {
    if (is_readable) passed = evaluator->Select({.columns = &rows.columns, .size = count}, passed);
  }
  for (size_t row = 0; row < count; ++row)
    passes_.push_back(passed.Has(row) || !context_.fault.ok());
}

}  // namespace millrace
