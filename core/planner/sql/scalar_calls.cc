#include "core/planner/sql/scalar_calls.h"

#include <algorithm>
#include <limits>
#include <numbers>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "core/base/text/regex.h"
#include "core/base/text/text.h"
#include "core/planner/sql/coercion.h"
#include "core/planner/sql/operators.h"

namespace millrace::sql {
namespace {

using enum SqlType::Id;

Value DoubleValue(double value, size_t offset) {
  return {BoundExpression::Number(value), kDouble, offset};
}

Value KeepType(ScalarCall& call) { return call.Finish(call.arguments[0].type); }

// DuckDB gives a DOUBLE even of an integer.
Value RoundToWhole(ScalarCall& call) {
  call.arguments[0] = AsDouble(call.context, std::move(call.arguments[0]));
  return call.Finish();
}

void RequireRange(ScalarCall& call, Value& argument, double least, double greatest) {
  argument =
      call.context.Call(kRequireRange, kDouble,
                        Operands(std::move(argument.bound), BoundExpression::Number(least),
                                 BoundExpression::Number(greatest),
                                 TextLiteral(absl::StrCat(call.name, "() is not defined for"))),
                        argument.offset);
}

template <int kLeast, bool kIsUnit>
Value WithinDomain(ScalarCall& call) {
  RequireRange(call, call.arguments[0], kLeast, kIsUnit ? 1 : kInfinity);
  return call.Finish();
}

// With two arguments, the first is the base.
Value Logarithm(ScalarCall& call) {
  for (Value& each : call.arguments) {
    RequireRange(call, each, std::numeric_limits<double>::denorm_min(), kInfinity);
    each = call.context.Call(call.function.kernel, kDouble, Operands(std::move(each.bound)),
                             call.offset);
  }
  if (call.arguments.size() == 1) return std::move(call.arguments[0]);
  return Compute(call.context, "/", std::move(call.arguments[1]), std::move(call.arguments[0]),
                 call.offset);
}

Value ConvertAngle(ScalarCall& call) {
  const double factor = call.name == "degrees" ? 180 / std::numbers::pi : std::numbers::pi / 180;
  return Compute(call.context, "*", std::move(call.arguments[0]), DoubleValue(factor, call.offset),
                 call.offset);
}

Value TestInfinity(ScalarCall& call) {
  Value size = call.Finish(kDouble);
  return Compare(call.context, call.name == "isinf" ? Comparison::kEqual : Comparison::kLess,
                 std::move(size), DoubleValue(kInfinity, call.offset), call.offset);
}

template <Coercion kCoercion>
Value OfOneType(ScalarCall& call) {
  return call.Finish(Unify(call.context, call.arguments, kCoercion, call.offset));
}

// The result has the type of the first, whatever the two are compared as.
Value NullIf(ScalarCall& call) {
  Context& context = call.context;
  Value& first = call.arguments[0];
  std::vector<Value> choice(3);
  choice[0] = Compare(context, Comparison::kEqual, context.Copy(first, first.offset),
                      std::move(call.arguments[1]), call.offset);
  choice[2] = std::move(first);
  return Choose(context, std::move(choice), call.offset);
}

// A pattern that is not constant is tried as an empty one, which still needs RE2 to be loaded.
template <size_t kOptions>
Value WithPattern(ScalarCall& call) {
  const auto text_at = [&](size_t index) {
    return index < call.arguments.size() ? call.arguments[index].bound.value.text.value_or("") : "";
  };
  call.context.Fail(call.arguments[1].offset,
                    Regex::Compile(text_at(1), text_at(kOptions)).status());
  return call.Finish();
}

// A number is the place of an element.
Value ExtractFromJson(ScalarCall& call) {
  Value& path = call.arguments[1];
  if (path.is(kBigInt) && path.is_constant() && !path.bound.is_null())
    path = {TextLiteral(absl::StrCat("$[", static_cast<int64_t>(*path.bound.value.integer), "]")),
            kVarchar};
  path = AsText(call.context, std::move(path));
  return call.Finish();
}

constexpr SqlFunction kSqlFunctions[] = {
    {"abs", {"x"}, "abs", kNull, KeepType},
    {"round", {"xn?"}, "round", kNull, KeepType},
    {"trunc", {"x"}, "trunc", kNull, KeepType},
    {"floor", {"x"}, "floor", kDouble, RoundToWhole},
    {"ceil ceiling", {"x"}, "ceil", kDouble, RoundToWhole},
    {"sign", {"n"}, "sign", kBigInt},
    {"sqrt", {"n"}, "sqrt", kDouble, WithinDomain<0, false>},
    {"cbrt", {"n"}, "cbrt"},
    {"exp", {"n"}, "exp"},
    {"ln", {"n"}, "log", kDouble, Logarithm},
    {"log", {"nn?"}, "log10", kDouble, Logarithm},
    {"log10", {"n"}, "log10", kDouble, Logarithm},
    {"log2", {"n"}, "log2", kDouble, Logarithm},
    {"pow power", {"nn"}, "pow"},
    {"mod",
     {"xx"},
     "",
     kNull,
     [](ScalarCall& call) {
       return ApplyOperator(call.context, "%", std::move(call.arguments), call.offset);
     }},
    {"pi",
     {""},
     "",
     kDouble,
     [](ScalarCall& call) { return DoubleValue(std::numbers::pi, call.offset); }},
    {"degrees radians", {"n"}, "", kDouble, ConvertAngle},
    {"sin", {"n"}, "sin"},
    {"cos", {"n"}, "cos"},
    {"tan", {"n"}, "tan"},
    {"asin", {"n"}, "asin", kDouble, WithinDomain<-1, true>},
    {"acos", {"n"}, "acos", kDouble, WithinDomain<-1, true>},
    {"atan", {"n"}, "atan"},
    {"atan2", {"nn"}, "atan2"},
    {"isinf isfinite", {"n"}, "abs", kBoolean, TestInfinity},

    {"coalesce", {"a*"}, "coalesce", kNull, OfOneType<Coercion::kChoice>},
    {"ifnull", {"aa"}, "coalesce", kNull, OfOneType<Coercion::kChoice>},
    {"greatest", {"a*"}, "greatest", kNull, OfOneType<Coercion::kOrder>},
    {"least", {"a*"}, "least", kNull, OfOneType<Coercion::kOrder>},
    {"nullif", {"aa"}, "nullIf", kNull, NullIf},
    {"if",
     {"aaa"},
     "",
     kNull,
     [](ScalarCall& call) { return Choose(call.context, std::move(call.arguments), call.offset); }},

    {"concat", {"c*"}, "concat", kVarchar},
    {"concat_ws", {"sc*"}, "concatWs", kVarchar},
    {"length len char_length character_length", {"s"}, "length", kBigInt},
    {"strlen", {"s"}, "strlen", kBigInt},
    {"lower lcase", {"s"}, "lower", kVarchar},
    {"upper ucase", {"s"}, "upper", kVarchar},
    {"trim", {"ss?"}, "trim", kVarchar},
    {"ltrim", {"ss?"}, "ltrim", kVarchar},
    {"rtrim", {"ss?"}, "rtrim", kVarchar},
    {"left", {"sn"}, "left", kVarchar},
    {"right", {"sn"}, "right", kVarchar},
    {"lpad", {"sns"}, "lpad", kVarchar},
    {"rpad", {"sns"}, "rpad", kVarchar},
    {"repeat", {"sn"}, "repeat", kVarchar},
    {"replace", {"sss"}, "replace", kVarchar},
    {"substring substr", {"snn?"}, "sql substr", kVarchar},
    {"split_part", {"ssn"}, "sql splitPart", kVarchar},
    {"strpos instr position", {"ss"}, "strpos", kBigInt},
    {"contains", {"ss"}, "contains", kBoolean},
    {"starts_with prefix", {"ss"}, "startsWith", kBoolean},
    {"ends_with suffix", {"ss"}, "endsWith", kBoolean},
    {"regexp_matches", {"sss?"}, "regexpMatches", kBoolean, WithPattern<2>},
    {"regexp_full_match", {"sss?"}, "regexpFullMatch", kBoolean, WithPattern<2>},
    {"regexp_extract", {"ssn?s?"}, "regexpExtract", kVarchar, WithPattern<3>},
    {"regexp_replace", {"ssss?"}, "regexpReplace", kVarchar, WithPattern<3>},
    {"json_extract_string", {"ja"}, "jsonExtractString", kVarchar, ExtractFromJson},
};

Value Conformed(Context& context, Value value, char letter) {
  switch (letter) {
    case 'n': return AsDouble(context, std::move(value));
    case 'x': return AsNumeric(context, std::move(value));
    case 's': return AsText(context, std::move(value));
    case 'c': return AsAnyText(context, std::move(value));
    case 'j': return Cast(context, std::move(value), kVarchar);
    case 't': return AsTime(context, std::move(value));
    case 'i': return AsInterval(context, std::move(value));
    default: return value;
  }
}

}  // namespace

Value ScalarCall::Finish(SqlType type) {
  TimeZone zone;
  for (Value& argument : arguments) {
    if (argument.is(kTimestampTz)) zone = context.spec.zone;
    if (argument.is(kNull)) argument = NullOf(kNull, argument.offset);
  }
  // A kernel gives a count as a float64, which is then cast.
  const bool counts = function.result == kBigInt;
  Value result = context.Call(function.kernel, counts ? kDouble : type,
                              BoundOf(std::move(arguments)), offset, zone);
  return counts ? AsBigInt(context, std::move(result)) : result;
}

const SqlFunction* FindScalar(std::string_view name) {
  for (const std::span<const SqlFunction> family :
       {std::span<const SqlFunction>(kSqlFunctions), TimeFunctions()}) {
    for (const SqlFunction& function : family) {
      if (IsAmong(name, function.names)) return &function;
    }
  }
  return nullptr;
}

void ListUnder(std::string_view names, std::string_view kind, Parameters parameters,
               std::string_view older_name, std::vector<FunctionInfo>& list) {
  std::string arguments;
  for (size_t i = 0; i < parameters.listed(); ++i) {
    constexpr std::string_view kLetters = "nxstib";
    constexpr std::string_view kWords[] = {"number",   "number",    "text", "time",
                                           "interval", "condition", "any"};
    absl::StrAppend(&arguments, i > 0 ? ", " : "",
                    kWords[std::min(kLetters.find(parameters.Letter(i)), kLetters.size())],
                    i >= parameters.fewest() ? "?" : "");
  }
  if (parameters.most() == SIZE_MAX) arguments += ", …";
  older_name = absl::StripPrefix(older_name, "sql ");
  for (const std::string_view name : absl::StrSplit(names, ' '))
    list.push_back({std::string(name), kind, arguments,
                    std::string(absl::StrContains(older_name, ' ') ? "" : older_name)});
}

void ListScalars(std::vector<FunctionInfo>& list) {
  for (const std::span<const SqlFunction> family :
       {std::span<const SqlFunction>(kSqlFunctions), TimeFunctions()}) {
    for (const SqlFunction& function : family)
      ListUnder(function.names, "scalar", function.parameters, function.kernel, list);
  }
}

bool CheckArgumentCount(Context& context, std::string_view name, Parameters parameters,
                        size_t count, size_t offset) {
  if (const std::string problem = parameters.CheckCount(name, count); !problem.empty())
    context.Mistake(offset, problem);
  return context.ok();
}

Value CallScalar(Context& context, std::string_view name, std::vector<Value> arguments,
                 size_t offset) {
  const SqlFunction& function = *FindScalar(name);
  if (!CheckArgumentCount(context, name, function.parameters, arguments.size(), offset)) return {};
  for (size_t i = 0; i < arguments.size(); ++i)
    arguments[i] = Conformed(context, std::move(arguments[i]), function.parameters.Letter(i));
  if (!context.ok()) return {};
  ScalarCall call{context, function, name, std::move(arguments), offset};
  return function.bind != nullptr ? function.bind(call) : call.Finish();
}

}  // namespace millrace::sql
