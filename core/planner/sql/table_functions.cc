// tumble, hop, session and recent.

#include <cmath>
#include <utility>

#include "absl/strings/match.h"
#include "core/planner/binder.h"
#include "core/planner/sql/coercion.h"
#include "core/planner/sql/operators.h"
#include "core/planner/sql/query_binder.h"
#include "core/planner/sql/scalar_calls.h"

namespace millrace::sql {
namespace {

class TableFunctionBinder {
 public:
  TableFunctionBinder(Context& context, const TableReference& call, const NamedQueries& named)
      : context_(context),
        call_(call),
        named_(named),
        relation_(BindTable(context, call.inputs[0], named)),
        input_(relation_.scope),
        binder_(context, input_, named) {}

  Relation Bind() && {
    const std::string& name = call_.name;
    Parameters parameters{"aaaa?"};
    if (name == "tumble") parameters = {"aaa"};
    if (name == "hop") parameters = {"aaaa"};
    if (!CheckArgumentCount(context_, name, parameters, call_.arguments.size() + 1, call_.offset))
      return std::move(relation_);
    BindTime();
    if (name == "tumble") Tumble();
    if (name == "hop") Hop();
    if (name == "session") Session();
    if (name == "recent") Recent();
    return std::move(relation_);
  }

 private:
  Value BindPlain(const Expression& syntax) {
    Value value = binder_.Bind(syntax);
    binder_.CheckPlace(value, absl::StrCat(call_.name, "()"));
    binder_.Provide(value.bound, relation_);
    return value;
  }

  // With lengths that are numbers, a time may be one too.
  void BindTime() {
    time_ = BindPlain(call_.arguments[0]);
    const bool counts = BindPlain(call_.arguments[1]).type.is_numeric() && !time_.type.is_time();
    time_ = counts ? Cast(context_, AsNumeric(context_, std::move(time_)), SqlType::kNumber)
                   : AsTime(context_, std::move(time_));
    if (time_.is(SqlType::kDate)) time_.type = SqlType::kTimestamp;
    if (time_.is(SqlType::kNull)) time_ = NullOf(SqlType::kNull, 0);
  }

  // A number is in the time's own unit or, as a parameter, in milliseconds.
  TimeGrid BindLength(size_t index) {
    const Value value = BindPlain(call_.arguments[index]);
    if (value.type.is_numeric() && !value.adapts && time_.type.is_time())
      context_.Mistake(value.offset,
                       "a window of time needs a length such as INTERVAL '30 minutes'");
    const Interval length =
        value.type.is_numeric()
            ? Interval{.ms = RequireConstant(context_, value, "a window's length")
                                 .value_or(Constant())
                                 .number}
            : RequireInterval(context_, value, "a window's length");
    const double ms = (length.days * kDayMs) + length.ms;
    const TimeZone zone = ZoneOf(context_, time_.type);
    if (length.months > 0 && ms == 0 && (call_.name == "tumble" || call_.name == "recent"))
      return {length.months * kMeanMonthMs, length.months, 0, zone};
    if (length.months != 0)
      context_.Refuse(value.offset, absl::StrCat("a length with months in ", call_.name, "()"));
    if (ms != std::floor(std::clamp(ms, 1.0, kMaxTime)))
      context_.Mistake(value.offset,
                       "a window's length must be whole milliseconds, and above zero");
    return TimeGrid::Every(context_.ok() ? ms : 1, zone);
  }

  // It hides any column of that name, so that windows can be made of windows.
  void Show(std::string name, BoundExpression edge, bool is_column = true) {
    std::erase_if(relation_.scope.columns, [&](const Scope::Column& each) {
      return absl::EqualsIgnoreCase(each.name, name);
    });
    edge.type = time_.type.stored();
    if (is_column)
      edge = BoundExpression::Column(time_.type.stored(), relation_.Compute(std::move(edge), name));
    relation_.scope.columns.push_back(
        {.name = std::move(name), .value = {std::move(edge), time_.type}});
  }

  static BoundExpression Later(BoundExpression time, double ms) {
    return BoundExpression::Arithmetic('+', std::move(time), BoundExpression::Number(ms));
  }

  void Tumble() {
    const TimeGrid grid = BindLength(1);
    Show("window_start", StartInGrid(time_.bound, grid));
    Show("window_end", StartInGrid(time_.bound, grid, 1));
  }

  // Windows of whole days are cut from what the zone's clocks read.
  void Hop() {
    const TimeGrid slide = BindLength(1);
    const TimeGrid size = BindLength(2);
    if (size.every / slide.every > kMaxWindowSlices)
      context_.Fail(call_.offset,
                    LimitExceeded("each row would be in more windows than the limit of 100,000"));
    const TimeZone zone = slide.zone == size.zone ? slide.zone : TimeZone();
    const auto convert = [&](std::string_view function, BoundExpression time) {
      return zone.is_utc()
                 ? time
                 : BoundExpression::Call(function, Type::kDate, Operands(std::move(time)), zone);
    };
    relation_.Stack(LogicalHop{convert("to clock", time_.bound), {slide.every, size.every}});
    const BoundExpression start = relation_.AddColumn(time_.type.stored(), "window_start");
    Show("window_start", convert("to first instant", start), /*is_column=*/false);
    Show("window_end", convert("to first instant", Later(start, size.every)), /*is_column=*/false);
  }

  void Session() {
    const double gap = BindLength(1).every;
    WindowCall call;
    const uint32_t time = call.AddOperand(time_.bound);
    call.over.order = {{time}};
    if (call_.arguments.size() > 2) {
      const Expression& key = call_.arguments[2];
      for (const Expression& part :
           key.kind == Expression::Kind::kRow ? std::span(key.operands) : std::span(&key, 1)) {
        Value value = BindPlain(part);
        context_.Need(value, {.matched = true});
        call.over.partition.push_back(call.AddOperand(std::move(value.bound)));
      }
    }
    std::vector<WindowCall> calls;
    for (const auto kind :
         {LogicalOver::Function::Kind::kSessionFirst, LogicalOver::Function::Kind::kSessionLast}) {
      call.over.functions = {{.kind = kind, .arguments = {time}, .gap = gap}};
      call.result = BoundExpression::Column(
          time_.type.stored(), context_.NewColumn(calls.empty() ? "window_start" : "last_time"));
      calls.push_back(call);
    }
    if (!context_.ok()) return;
    StackWindowCalls(calls, relation_);
    Show("window_start", calls[0].result);
    Show("window_end", Later(calls[1].result, gap));
  }

  void Recent() {
    WindowSpec lengths{.query = {.zone = ZoneOf(context_, time_.type)}};
    const double last = BindLength(1).every;
    context_.Fail(
        call_.offset,
        lengths.SetLengths(call_.arguments.size() > 2 ? std::optional(BindLength(2)) : std::nullopt,
                           last));
    if (!context_.ok()) return;
    const Slicing& slicing = lengths.slicing;
    relation_.Filter(context_.is_live && IsWholeStream(relation_.plan) && !time_.is_constant()
                         ? LeaveToView(slicing)
                         : JoinWithLatest(slicing));
    Show("window_start", StartInGrid(time_.bound, slicing));
  }

  bool IsWholeStream(const LogicalPlan& plan) const {
    if (plan.As<LogicalProject>() != nullptr) return IsWholeStream(plan.inputs[0]);
    const auto* scan = plan.As<LogicalScan>();
    return scan != nullptr && context_.catalog.tables[scan->table].info.key.empty();
  }

  // These two give the condition.
  BoundExpression LeaveToView(const Slicing& slicing) {
    const auto place = static_cast<double>(context_.recent_slicings.size());
    context_.recent_slicings.push_back(slicing);
    return BoundExpression::Call(kRecentCondition, Type::kBool,
                                 Operands(time_.bound, BoundExpression::Number(place)));
  }

  // The newest slice is that of the latest time, which a second reading of the input finds.
  BoundExpression JoinWithLatest(const Slicing& slicing) {
    TableFunctionBinder again(context_, call_, named_);
    again.BindTime();
    if (!context_.ok()) return {};
    again.relation_.Stack(LogicalAggregate{.states = {{"bounds", {again.time_.bound}}},
                                           .outputs = {{0, {Finalizer::Kind::kMax}}}});
    const BoundExpression latest = again.relation_.AddColumn(Type::kDate, "latest");
    const uint32_t start = again.relation_.Compute(
        StartInGrid(latest, slicing, static_cast<double>(1 - slicing.count)), "start");
    relation_.Stack(LogicalJoin{.kind = LogicalJoin::Kind::kSingle});
    relation_.plan.inputs.push_back(std::move(again.relation_.plan));
    return BoundExpression::Compare(Comparison::kGreaterOrEqual, time_.bound,
                                    BoundExpression::Column(Type::kDate, start));
  }

  Context& context_;
  const TableReference& call_;
  const NamedQueries& named_;
  Relation relation_;
  Scope input_;
  ExpressionBinder binder_;
  Value time_;
};

}  // namespace

Relation BindTableFunction(Context& context, const TableReference& call,
                           const NamedQueries& named) {
  return TableFunctionBinder(context, call, named).Bind();
}

}  // namespace millrace::sql
