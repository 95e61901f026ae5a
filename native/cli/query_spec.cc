#include "native/cli/query_spec.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "absl/strings/strip.h"
#include "core/base/options.h"
#include "core/base/text/text.h"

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
  const bool plain = syntax.ok() && (syntax->kind == ParsedExpression::Kind::kName ||
                                     (syntax->IsAggregateCall() && syntax->operands.empty()));
  return {plain ? syntax->text : std::string(argument), std::string(argument)};
}

absl::Status NoteUses(std::string_view expression, std::optional<Type> expected,
                      std::vector<NameUse>& uses) {
  MR_ASSIGN_OR_RETURN(const ParsedExpression syntax, ParseExpression(expression));
  FindNameUses(syntax, expected, uses);
  return absl::OkStatus();
}

absl::StatusOr<Json> ReadKeys(const QueryOptions& options, std::vector<NameUse>& uses) {
  Json keys = Json::Object();
  if (options.every) {
    if (!options.time) return BadOption("--every needs --time, to say which column holds the time");
    const Json given = Json::Object({{"--every", *options.every}});
    Options reader(given, "query");
    const double every = reader.Duration("--every").value_or(0);
    MR_RETURN_IF_ERROR(reader.Finish());
    keys.Add("t", absl::StrFormat("bucket(%s, %.0f)", NameAsExpression(*options.time), every));
  }
  for (const std::string& argument : options.by) {
    const NamedText key = SplitNamed(argument);
    MR_ASSIGN_OR_RETURN(const ParsedExpression syntax, ParseExpression(key.text));
    const size_t earlier_uses = uses.size();
    FindNameUses(syntax, std::nullopt, uses);
    if (uses.size() == earlier_uses) {
      return BadOption("--by ", Quoted(argument),
                       " names no column; compare with ==, and put an odd name in `backticks`");
    }
    uses.back().bare = syntax.kind == ParsedExpression::Kind::kName;
    keys.Add(key.name, key.text);
  }
  return keys;
}

absl::Status AskForGroups(const QueryOptions& options, QuerySpec& question) {
  if (!options.select.empty())
    return BadOption("--select is for printing rows; with --by or --agg, those name the columns");
  MR_ASSIGN_OR_RETURN(Json keys, ReadKeys(options, question.uses));
  Json aggregates = Json::Object();
  std::vector<NameUse> uses;
  for (const std::string& argument :
       options.aggregates.empty() ? std::vector<std::string>{"count()"} : options.aggregates) {
    const NamedText aggregate = SplitNamed(argument);
    MR_RETURN_IF_ERROR(NoteUses(aggregate.text, std::nullopt, uses));
    aggregates.Add(aggregate.name, aggregate.text);
  }
  if (options.having) {
    MR_RETURN_IF_ERROR(NoteUses(*options.having, Type::kBool, uses));
    question.query.Add("having", *options.having);
  }
  // Outside an aggregate, a name is a key or another aggregate.
  std::ranges::copy_if(uses, std::back_inserter(question.uses), &NameUse::in_aggregate);
  question.query.Add("by", std::move(keys));
  question.query.Add("agg", std::move(aggregates));
  return absl::OkStatus();
}

absl::Status AskForRows(const QueryOptions& options, QuerySpec& question) {
  if (options.having) return BadOption("--having needs --by or --agg; to choose rows, use --where");
  for (const std::string& name : options.select)
    question.uses.push_back({.name = name, .bare = true});
  for (const std::string& key : options.sort)
    question.uses.push_back({.name = std::string(absl::StripPrefix(key, "-")), .sorts = true});
  question.query.Add("select", Json::Array(options.select));
  question.wants_all_columns = options.select.empty();
  question.streams_rows = options.sort.empty();
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<QuerySpec> QuerySpec::FromOptions(const QueryOptions& options) {
  QuerySpec question{.aggregates =
                         !options.by.empty() || !options.aggregates.empty() || options.every};
  MR_RETURN_IF_ERROR(question.aggregates ? AskForGroups(options, question)
                                         : AskForRows(options, question));
  if (options.where) {
    MR_RETURN_IF_ERROR(NoteUses(*options.where, Type::kBool, question.uses));
    Json filters = Json::Array();
    filters.Push(Json::Object({{"where", *options.where}}));
    question.query.Add("filters", std::move(filters));
  }
  if (options.time) question.uses.push_back({*options.time, Type::kDate});
  for (const std::string& name : options.dedup)
    question.uses.push_back({.name = name, .bare = true});
  question.query.Add("sort", Json::Array(options.sort));
  if (options.limit) question.query.Add("limit", *options.limit);
  return question;
}

}  // namespace millrace
