#include "core/planner/live/part_check.h"

#include <algorithm>
#include <set>
#include <utility>

#include "core/base/text/text.h"

namespace millrace {
namespace {

// How the rows that an operator gives are dealt.
struct Dealing {
  bool IsKey(const BoundExpression& expression) const {
    const BoundExpression& value =
        expression.kind == BoundExpression::Kind::kCast ? expression.operands[0] : expression;
    return value.is_column() && keys.contains(value.column);
  }

  // For an operator that gives those of its input's columns.
  Dealing Select(std::span<const uint32_t> columns) const {
    Dealing selected{parts, {}, stream};
    for (uint32_t i = 0; i < columns.size(); ++i) {
      if (keys.contains(columns[i])) selected.keys.insert(i);
    }
    return selected;
  }

  uint32_t parts = 0;
  std::set<uint32_t> keys;  // The columns that each say which part a row is in.
  const sql::Catalog::Table* stream = nullptr;
};

absl::Status NeedsRowsTogether(std::string_view what, const Dealing& input) {
  const std::optional<std::string>& key = input.stream->info.partitioning.key;
  return Unsupported(
      what, " needs each key's rows in one part, and ", Quoted(input.stream->name), " is dealt ",
      key ? "by " + Quoted(*key) : "by no key",
      ". If its parts already go by that key, say so with its source's 'partBy'. Otherwise deal it "
      "again: give it a sink with 'parts' and 'partBy', and query a stream that reads those");
}

absl::StatusOr<Dealing> DealJoin(const LogicalJoin& join, const Dealing& left,
                                 const Dealing& right) {
  const auto is_on_keys = [&](const LogicalJoin::Predicate& each) {
    return left.IsKey(each.left) && right.IsKey(each.right);
  };
  if (right.parts > 0 && left.parts != right.parts) {
    return Unsupported("a join needs ", Quoted(left.stream->name), " and ",
                       Quoted(right.stream->name), " to have the same number of parts");
  }
  if (right.parts > 1 && std::ranges::none_of(join.keys, is_on_keys)) {
    const auto has_left_key = [&](const auto& each) { return left.IsKey(each.left); };
    return NeedsRowsTogether("its join",
                             std::ranges::any_of(join.keys, has_left_key) ? right : left);
  }
  return left.Select(join.left_columns);
}

absl::StatusOr<Dealing> DealAggregate(const LogicalPlan& plan, const Dealing& input) {
  const BoundExpressions& keys = plan.As<LogicalAggregate>()->keys;
  Dealing output = input.Select({});
  for (uint32_t i = 0; i < keys.size(); ++i) {
    if (input.IsKey(keys[i])) output.keys.insert(i);
  }
  if (input.parts == 1 || !output.keys.empty() || plan.upkeep->is_materialized()) return output;
  return NeedsRowsTogether(plan.upkeep->kind == Upkeep::Kind::kSessions
                               ? "a session"
                               : "a window whose totals go on into another step or a stream",
                           input);
}

Dealing DealProjection(const LogicalPlan& plan, const Dealing& input) {
  const LogicalProject& project = *plan.As<LogicalProject>();
  Dealing output = project.kept ? input.Select(*project.kept) : input;
  auto place = static_cast<uint32_t>(plan.types.size() - project.columns.size());
  for (const BoundExpression& column : project.columns) {
    if (output.IsKey(column)) output.keys.insert(place);
    ++place;
  }
  return output;
}

Dealing DealUnion(const LogicalUnion& all, std::span<const Dealing> inputs) {
  Dealing output = inputs[0].Select(all.columns[0]);
  for (size_t i = 1; i < inputs.size(); ++i) {
    const Dealing next = inputs[i].Select(all.columns[i]);
    std::erase_if(output.keys, [&](uint32_t key) {
      return next.parts != output.parts || !next.keys.contains(key);
    });
    output.parts = std::max(output.parts, next.parts);
  }
  return output;
}

absl::StatusOr<Dealing> Deal(const LogicalPlan& plan, const sql::Catalog& catalog) {
  if (const auto* scan = plan.As<LogicalScan>()) {
    const sql::Catalog::Table& table = catalog.tables[scan->table];
    const auto& [parts, key] = table.info.partitioning;
    Dealing dealing{parts, {}, &table};
    if (key) dealing.keys = {static_cast<uint32_t>(table.info.schema.Find(*key).value())};
    return dealing;
  }
  std::vector<Dealing> inputs;
  for (const LogicalPlan& input : plan.inputs) {
    MR_ASSIGN_OR_RETURN(inputs.emplace_back(), Deal(input, catalog));
  }
  if (inputs.empty()) return Dealing();
  const Dealing& input = inputs[0];
  if (input.parts == 0) return input;
  if (const auto* join = plan.As<LogicalJoin>()) return DealJoin(*join, input, inputs[1]);
  if (const auto* all = plan.As<LogicalUnion>()) return DealUnion(*all, inputs);
  if (const auto* sort = plan.As<LogicalSort>()) return input.Select(sort->columns);
  if (plan.As<LogicalAggregate>() != nullptr) return DealAggregate(plan, input);
  if (plan.As<LogicalProject>() != nullptr) return DealProjection(plan, input);
  const auto* over = plan.As<LogicalOver>();
  if (over == nullptr) return input;
  Dealing output = input.Select(over->columns);
  const auto is_key = [&](uint32_t column) { return output.keys.contains(column); };
  if (input.parts == 1 || std::ranges::any_of(over->partition, is_key)) return output;
  return NeedsRowsTogether("lag()", input);
}

}  // namespace

absl::Status CheckAgainstParts(LivePlan& plan, const sql::Catalog& catalog) {
  for (const LogicalPlan& part : plan.parts) {
    MR_ASSIGN_OR_RETURN(const Dealing dealing, Deal(part, catalog));
    if (part.upkeep != nullptr && part.upkeep->is_materialized()) continue;
    plan.partitioning.parts = dealing.parts;
    if (!dealing.keys.empty()) plan.partitioning.key = plan.reading.names[*dealing.keys.begin()];
  }
  return absl::OkStatus();
}

}  // namespace millrace
