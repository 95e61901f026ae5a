#include "native/cli/query_flags.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/strip.h"
#include "core/base/options.h"
#include "core/base/text/text.h"
#include "core/execution/expression/builtin_catalog.h"

namespace millrace {
namespace {

// Splits NAME=EXPRESSION. Without a name, the expression is its own.
NamedText SplitNamed(std::string_view argument) {
  const size_t equals = argument.find('=');
  const std::string_view name = absl::StripAsciiWhitespace(argument.substr(0, equals));
  const bool named = equals != std::string_view::npos &&
                     !argument.substr(equals).starts_with("==") && !name.empty() &&
                     name.find_first_of("!<>('\"`") == std::string_view::npos;
  if (named) return {std::string(name), std::string(argument.substr(equals + 1))};

  const absl::StatusOr<ParsedExpression> syntax = ParseExpression(argument);
  const bool plain =
      syntax.ok() &&
      (syntax->kind == ParsedExpression::Kind::kName ||
       (BuiltinCatalog().AggregateCalled(*syntax) != nullptr && syntax->operands.empty()));
  return {plain ? syntax->text : std::string(argument), std::string(argument)};
}

absl::StatusOr<std::vector<NamedText>> ReadKeys(const QueryOptions& options) {
  std::vector<NamedText> keys;
  if (options.every) {
    if (!options.time) return BadOption("--every needs --time, to say which column holds the time");
    const Json given = Json::Object({{"--every", *options.every}});
    Options reader(given, "query");
    WindowSpec::ReadEvery(reader, "--every", TimeZone());
    MR_RETURN_IF_ERROR(reader.Finish());
    keys.push_back({"t", absl::StrCat("bucket(", NameAsExpression(*options.time), ", '",
                                      *options.every, "')")});
  }
  for (const std::string& argument : options.by) {
    const NamedText key = SplitNamed(argument);
    MR_ASSIGN_OR_RETURN(const std::vector<NameUse> uses,
                        FindNameUses({.keys = {key}}, BuiltinCatalog()));
    if (uses.empty()) {
      return BadOption("--by ", Quoted(argument),
                       " names no column; compare with ==, and put an odd name in `backticks`");
    }
    keys.push_back(key);
  }
  return keys;
}

absl::Status AskForGroups(const QueryOptions& options, QueryFlags& flags) {
  if (!options.select.empty())
    return BadOption("--select is for printing rows; with --by or --agg, those name the columns");
  MR_ASSIGN_OR_RETURN(flags.query.keys, ReadKeys(options));
  for (const std::string& argument :
       options.aggregates.empty() ? std::vector<std::string>{"count()"} : options.aggregates) {
    flags.query.aggregates.push_back(SplitNamed(argument));
  }
  return absl::OkStatus();
}

// A field may be called "price (EUR)" or "x-id", so only what no one would give as a name is not.
bool IsComputed(const ParsedExpression& syntax) {
  using enum ParsedExpression::Kind;
  if (syntax.kind == kCall) return BuiltinCatalog().FindScalar(syntax.text) != nullptr;
  if (syntax.kind == kArithmetic) return syntax.text.find_first_of("*+%") != std::string::npos;
  return syntax.kind == kComparison || syntax.kind == kLogical || syntax.kind == kConditional;
}

absl::Status AskForRows(const QueryOptions& options, QueryFlags& flags) {
  if (options.having) return BadOption("--having needs --by or --agg; to choose rows, use --where");
  for (const std::string& argument : options.select) {
    const NamedText column = SplitNamed(argument);
    const absl::StatusOr<ParsedExpression> syntax = ParseExpression(argument);
    const bool is_computed = column.text != argument || (syntax.ok() && IsComputed(*syntax));
    if (is_computed) flags.query.computed.push_back(column);
    flags.query.select.push_back(is_computed ? column.name : argument);
  }
  flags.wants_all_columns = options.select.empty();
  flags.streams_rows = options.sort.empty();
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<QueryFlags> QueryFlags::FromOptions(const QueryOptions& options) {
  QueryFlags flags{.aggregates =
                       !options.by.empty() || !options.aggregates.empty() || options.every};
  MR_ASSIGN_OR_RETURN(flags.query.zone, TimeZone::Find(options.time_zone));
  MR_RETURN_IF_ERROR(flags.aggregates ? AskForGroups(options, flags) : AskForRows(options, flags));
  if (options.where) flags.query.filters.push_back({*options.where});
  flags.query.modifiers = {options.having, options.sort, options.limit.value_or(kNoLimit)};
  MR_ASSIGN_OR_RETURN(flags.uses, FindNameUses(flags.query, BuiltinCatalog()));
  if (options.time) flags.uses.push_back(AsTime(*options.time));
  std::ranges::transform(options.dedup, std::back_inserter(flags.uses), AsKey);
  return flags;
}

}  // namespace millrace
