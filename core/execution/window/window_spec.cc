#include "core/execution/window/window_spec.h"

#include <algorithm>
#include <cmath>

#include "core/parser/expression/parsed_expression.h"

namespace millrace {
namespace {

bool AsksTheTime(const ParsedExpression& syntax) {
  return (syntax.kind == ParsedExpression::Kind::kCall && syntax.text == "now") ||
         std::ranges::any_of(syntax.operands, AsksTheTime);
}

}  // namespace

Extent Extent::FromJson(const Json& json) {
  return {{json["earliest"].number(), json["newest"].number()}, json["lastArrival"].number()};
}

Json Extent::ToJson() const {
  return Json::Object(
      {{"earliest", times.min}, {"newest", times.max}, {"lastArrival", last_arrival}});
}

void Extent::Include(const Extent& other) {
  times.Include(other.times);
  last_arrival = std::max(last_arrival, other.last_arrival);
}

absl::StatusOr<WindowSpec> WindowSpec::Parse(const Json& json, const Schema& schema,
                                             std::optional<size_t> time_column) {
  Options options(json, "a window");
  WindowSpec spec{.aggregation = AggregationSpec::Read(options), .filters = options.Any("filters")};
  const std::optional<double> every = options.Duration("every");
  const std::optional<double> last = options.Duration("last");
  const std::optional<std::string> time_name = options.Text("timeColumn");
  spec.idle = options.Duration("idle");
  spec.max_groups = options.Count("maxGroups", 1).value_or(kDefaultMaxGroups);
  MR_RETURN_IF_ERROR(options.Finish());

  if (every.has_value() != last.has_value()) {
    return BadOption("a window needs both 'every' and 'last', or neither for a running total");
  }
  if (every && last) {
    const double slices = std::ceil(*last / *every);
    if (slices > kMaxWindowSlices) {
      return LimitExceeded("the window has ", static_cast<int64_t>(slices),
                           " slices, past the limit of 100,000; raise 'every'");
    }
    spec.every = *every;
    spec.slice_count = static_cast<int64_t>(slices);
  }
  if (time_name) {
    MR_ASSIGN_OR_RETURN(time_column, schema.RequireTime(*time_name));
  }
  spec.aggregation.time_column = time_column;
  spec.aggregation.for_window = true;
  return spec;
}

Span WindowSpec::SpanOf(const Extent& extent, double now, bool complete) const {
  if (extent.times.empty()) return running() ? Span{.slices = EndingWith(0)} : Span{};
  const double quiet = now - extent.last_arrival;
  const double newest = std::min(extent.times.max + (idle && quiet >= *idle ? quiet : 0), kMaxTime);
  Span span{EndingWith(SliceOf(newest)), {extent.times.min, newest}};
  if (complete) --span.slices.last;
  return span;
}

Bounds WindowSpec::TimesOf(const Span& span) const {
  if (running() || span.covered.empty()) return span.covered;
  return {StartOf(span.slices.first), EndOf(span.slices.last)};
}

absl::StatusOr<ReadSpec> ReadSpec::Parse(const Json& json, const WindowSpec& window) {
  Options options(json, "a window's reading");
  ReadSpec spec{.shape = ShapeSpec::Read(options), .parameters = window.aggregation.parameters};
  spec.shape.series = options.Flag("series").value_or(false);
  spec.fill = options.Flag("fill").value_or(false);
  spec.complete = options.Flag("complete").value_or(false);
  const Json& parameters = options.Object("params");
  MR_RETURN_IF_ERROR(options.Finish());

  for (size_t i = 0; i < parameters.keys().size(); ++i)
    spec.parameters.Add(parameters.keys()[i], parameters.items()[i]);
  if (spec.fill && !spec.shape.series)
    return BadOption("'fill' adds empty slices to a series; set 'series' too");
  if (window.running() && (spec.shape.series || spec.complete)) {
    return BadOption(
        "a running total has no slices for 'series' or 'complete'; give the window 'every' and "
        "'last'");
  }
  spec.follows_clock = window.idle.has_value();
  if (spec.shape.having) {
    MR_ASSIGN_OR_RETURN(const ParsedExpression having, ParseExpression(*spec.shape.having));
    spec.follows_clock |= AsksTheTime(having);
  }
  return spec;
}

}  // namespace millrace
