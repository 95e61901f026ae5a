#include "core/planner/sql/window_calls.h"

#include <algorithm>
#include <utility>

#include "core/planner/optimizer/passes.h"
#include "core/planner/sql/coercion.h"
#include "core/planner/sql/operators.h"
#include "core/planner/sql/scalar_calls.h"

namespace millrace::sql {
namespace {

using OverFunction = LogicalOver::Function;
using EdgeKind = LogicalOver::Edge::Kind;

struct SqlWindowFunction {
  std::string_view name;
  Parameters parameters;
  OverFunction::Kind kind;
  int64_t count = 0;  // By default. An argument is multiplied by it.
};

constexpr SqlWindowFunction kSqlWindowFunctions[] = {
    {"row_number", {""}, OverFunction::Kind::kRowNumber},
    {"rank", {""}, OverFunction::Kind::kRank},
    {"dense_rank", {""}, OverFunction::Kind::kDenseRank},
    {"percent_rank", {""}, OverFunction::Kind::kPercentRank},
    {"cume_dist", {""}, OverFunction::Kind::kCumulativeShare},
    {"ntile", {"n"}, OverFunction::Kind::kTile, 1},
    {"lag", {"an?a?"}, OverFunction::Kind::kShift, -1},
    {"lead", {"an?a?"}, OverFunction::Kind::kShift, 1},
    {"first_value", {"a"}, OverFunction::Kind::kNth, 1},
    {"last_value", {"a"}, OverFunction::Kind::kNth, -1},
    {"nth_value", {"an"}, OverFunction::Kind::kNth, 1},
};

const SqlWindowFunction* FindWindowFunction(std::string_view name) {
  const auto* found = std::ranges::find(kSqlWindowFunctions, name, &SqlWindowFunction::name);
  return found == std::end(kSqlWindowFunctions) ? nullptr : found;
}

// Any count beyond the rows that there can be acts alike.
int64_t RequireCount(Context& context, const Value& value, std::string_view what, int64_t least) {
  constexpr Int128 kPlenty = Int128{1} << 40;
  const std::optional<Constant> count =
      RequireConstant(context, Cast(context, AsNumeric(context, value), SqlType::kHugeInt), what);
  if (count && count->integer < least)
    context.Mistake(value.offset, what, " must be at least ", least);
  return context.ok() ? static_cast<int64_t>(std::clamp(*count->integer, -kPlenty, kPlenty)) : 1;
}

// The value that the order's key has at the edge is worked out for each row.
LogicalOver::Edge BindRangeEdge(Context& context, bool precedes, Value distance,
                                const BoundWindow& window, WindowCall& out) {
  const size_t offset = distance.offset;
  if (window.order.size() != 1) {
    context.Mistake(offset, "a RANGE with a distance needs one key in ORDER BY");
    return {};
  }
  const OrderKey& key = window.order[0];
  if (distance.is(SqlType::kVarchar)) distance = AsInterval(context, std::move(distance));
  const Interval length =
      distance.is(SqlType::kInterval)
          ? RequireInterval(context, distance, "a frame's distance")
          : Interval{.ms = RequireConstant(context, distance, "a frame's distance")
                               .value_or(Constant())
                               .number};
  if (std::min({length.months, length.days, length.ms}) < 0)
    context.Mistake(offset, "a frame's distance cannot be negative");
  Value both[] = {Compute(context, precedes == key.descending ? "+" : "-", key.value,
                          std::move(distance), offset),
                  key.value};
  if (Unify(context, both, Coercion::kOrder, offset).id == SqlType::kHugeInt) {
    for (Value& each : both) each = Cast(context, std::move(each), SqlType::kBigInt);
  }
  std::optional<SortKey>& range_key = out.over.functions[0].range_key;
  if (range_key &&
      PhysicalTypeOf(out.operands[range_key->column].type) != PhysicalTypeOf(both[1].bound.type))
    context.Refuse(offset, "a frame whose two distances are of different types");
  range_key = {out.AddOperand(std::move(both[1].bound)), key.descending, key.nulls_first};
  return {EdgeKind::kValue, 0, out.AddOperand(std::move(both[0].bound))};
}

LogicalOver::Edge BindEdge(Context& context, FrameEdge::Kind kind, const Value& distance,
                           const BoundWindow& window, WindowCall& out) {
  if (kind == FrameEdge::Kind::kStart || kind == FrameEdge::Kind::kEnd) return {};
  const bool counts_rows = window.frame.counts_rows;
  if (kind == FrameEdge::Kind::kCurrent) return {counts_rows ? EdgeKind::kRows : EdgeKind::kPeers};
  const bool precedes = kind == FrameEdge::Kind::kPreceding;
  if (!counts_rows) return BindRangeEdge(context, precedes, distance, window, out);
  return {EdgeKind::kRows,
          RequireCount(context, distance, "a frame's distance", 0) * (precedes ? -1 : 1)};
}

// Gives its type.
SqlType BindOwnFunction(Context& context, const SqlWindowFunction& known, AggregateCall call,
                        WindowCall& out) {
  using enum OverFunction::Kind;
  OverFunction& function = out.over.functions[0];
  std::vector<Value>& arguments = call.arguments;
  if (call.is_distinct || call.filter)
    context.Mistake(call.offset, "only an aggregate takes DISTINCT or FILTER");
  if (!CheckArgumentCount(context, call.name, known.parameters, arguments.size(), call.offset))
    return {};
  function.kind = known.kind;
  function.count = known.count;
  if (const size_t place = known.kind != kTile; place < arguments.size()) {
    function.count *= RequireCount(context, arguments[place], "a number of rows",
                                   known.kind == kShift ? INT64_MIN : 1);
    arguments.erase(arguments.begin() + static_cast<ptrdiff_t>(place));
  }
  if (arguments.empty())
    return known.kind == kPercentRank || known.kind == kCumulativeShare ? SqlType::kDouble
                                                                        : SqlType::kBigInt;
  SqlType type = arguments[0].type;
  if (type.id == SqlType::kNull && arguments.size() == 2)
    type = Unify(context, arguments, Coercion::kChoice, call.offset);
  for (Value& argument : arguments)
    function.arguments.push_back(out.AddOperand(Cast(context, std::move(argument), type).bound));
  return type;
}

}  // namespace

uint32_t WindowCall::AddOperand(BoundExpression operand) {
  operands.push_back(std::move(operand));
  return static_cast<uint32_t>(operands.size() - 1);
}

bool IsWindowFunction(std::string_view name) { return FindWindowFunction(name) != nullptr; }

void ListWindowFunctions(std::vector<FunctionInfo>& list) {
  for (const SqlWindowFunction& each : kSqlWindowFunctions)
    ListUnder(each.name, "window", each.parameters, "", list);
}

Value BindWindowCall(Context& context, AggregateCall call, bool ignores_nulls, BoundWindow window,
                     std::string name, WindowCall& out) {
  const size_t offset = call.offset;
  OverFunction& function = out.over.functions.emplace_back();
  function.ignores_nulls = ignores_nulls;
  function.start = BindEdge(context, window.frame.start.kind, window.start_distance, window, out);
  function.end = BindEdge(context, window.frame.end.kind, window.end_distance, window, out);
  for (Value& key : window.partition) {
    context.Need(key, {.matched = true});
    out.over.partition.push_back(out.AddOperand(std::move(key.bound)));
  }
  for (OrderKey& key : window.order)
    out.over.order.push_back({out.AddOperand(AsOrdered(context, std::move(key.value)).bound),
                              key.descending, key.nulls_first});

  if (call.name == "first" || call.name == "last")
    call.name = call.name == "first" ? "first_value" : "last_value";
  if (const SqlWindowFunction* known = FindWindowFunction(call.name)) {
    if (!call.order.empty())
      context.Refuse(offset, absl::StrCat("ORDER BY among the arguments of ", call.name, "()"));
    const SqlType type = BindOwnFunction(context, *known, std::move(call), out);
    out.result = BoundExpression::Column(type.stored(), context.NewColumn(std::move(name)));
    return {out.result, type, offset};
  }
  if (ignores_nulls) context.Mistake(offset, "IGNORE NULLS is not for an aggregate");
  call.time.reset();
  AggregateBinding binding = BindAggregate(context, std::move(call));
  if (!binding.output.over_distinct.empty())
    context.Refuse(offset, "DISTINCT over a window, other than in count(),");
  function.kind = OverFunction::Kind::kAggregate;
  function.state = binding.state.tag;
  function.finalizer = binding.output.finalizer;
  for (BoundExpression& argument : binding.state.arguments)
    function.arguments.push_back(out.AddOperand(std::move(argument)));
  if (binding.state.filter) function.filter = out.AddOperand(*std::move(binding.state.filter));
  out.result = BoundExpression::Column(binding.stored, context.NewColumn(std::move(name)));
  return binding.ValueOf(context, out.result, offset);
}

void StackWindowCalls(std::vector<WindowCall> calls, Relation& relation) {
  if (calls.empty()) return;
  const std::vector<SortKey> tie_breakers = relation.TotalOrder();
  for (WindowCall& call : calls) {
    LogicalPlan::Operator op = std::move(call.over);
    ForEachReference(op, [&](uint32_t& place) { place = relation.Compute(call.operands[place]); });
    call.over = std::get<LogicalOver>(std::move(op));
  }
  while (!calls.empty()) {
    relation.Stack(LogicalOver{{}, calls[0].over.partition, calls[0].over.order, tie_breakers});
    LogicalOver& over = *relation.plan.As<LogicalOver>();
    std::erase_if(calls, [&](const WindowCall& call) {
      if (call.over.partition != over.partition || call.over.order != over.order) return false;
      over.functions.push_back(call.over.functions[0]);
      relation.AddColumn(call.result);
      return true;
    });
  }
}

}  // namespace millrace::sql
