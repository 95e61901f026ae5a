#include "native/cli/input/input_review.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "core/base/text/number_text.h"
#include "core/base/text/suggest.h"
#include "core/base/text/text.h"
#include "core/formats/common/value_text.h"
#include "core/formats/csv/csv_dialect.h"
#include "native/cli/format_flags.h"
#include "native/cli/input/address.h"

namespace millrace {
namespace {

using Kind = Warning::Kind;

std::vector<std::string> FieldNames(const Survey& seen) {
  std::vector<std::string> names;
  for (const ColumnGuess& field : seen.fields()) {
    if (field.is_field) names.push_back(field.name);
  }
  return names;
}

bool IsInExpressions(const QueryOptions& options, std::string_view text) {
  const auto has_it = [&](const std::string& source) { return absl::StrContains(source, text); };
  return std::ranges::any_of(options.by, has_it) ||
         std::ranges::any_of(options.aggregates, has_it) || has_it(options.where.value_or(""));
}

// x-request-id is a subtraction, and sum(2019) adds up a constant. Beside a field of that name,
// neither is what was meant.
absl::Status CheckNamesAreQuoted(const InputPlan& plan) {
  for (const std::string& name : FieldNames(plan.inferrer->seen())) {
    if (plan.Uses(name)) continue;
    const std::string_view start = std::string_view(name).substr(0, name.find('-'));
    const ColumnGuess* operand = plan.inferrer->seen().Find(start);
    if (start != name && plan.Uses(start) && (operand == nullptr || !operand->is_field) &&
        IsInExpressions(plan.options, name))
      return BadOption(name, " is read as a subtraction; for the field, write `", name, "`");
    const auto uses_it = [&](const std::string& aggregate) {
      return absl::StrContains(aggregate, absl::StrCat("(", name, ")"));
    };
    if (ParseNumber(name) && std::ranges::any_of(plan.options.aggregates, uses_it))
      return BadOption("in --agg, ", name, " is a number; for the column, write `", name, "`");
  }
  return absl::OkStatus();
}

// Any plain text reads as such a table, so its header is only a guess.
bool IsAllText(const Survey& seen) {
  return std::ranges::none_of(seen.fields(), [](const ColumnGuess& field) {
    return field.Has(sign::kDigits | sign::kAnyDate | sign::kBool);
  });
}

std::string Note(std::string_view name, std::string_view fact, std::string_view type,
                 std::string_view effect) {
  return absl::StrCat(Quoted(name), " ", fact, "; --column ", Quoted(absl::StrCat(name, ":", type)),
                      " ", effect);
}

void DescribeColumn(const InputPlan& plan, const InferredColumn& column,
                    std::vector<std::string>& notes) {
  const ColumnGuess* guess = plan.inferrer->GuessOf(column.name);
  if (guess == nullptr || !guess->Has(sign::kNumber) || guess->stated == Type::kDate) return;
  const Json options = Json::Parse(column.options).value_or(Json());
  const Type type = TypeNamed(options["type"].text());
  const DateUnit unit = UsualUnit(*guess).value_or(DateUnit::kMilliseconds);
  const auto is_key = [&](const NamedText& key) { return key.name == column.name; };
  if (type == Type::kDate && (unit != DateUnit::kMilliseconds || !guess->Has(sign::kAnyEpoch))) {
    const std::string how = unit != DateUnit::kMilliseconds
                                ? absl::StrCat(" in ", kUnitNames[static_cast<size_t>(unit)])
                                : "";
    notes.push_back(Note(column.name, absl::StrCat("is read as a date", how, ", and counts in ms"),
                         "number", "leaves it as it is"));
  } else if (type == Type::kNumber && column.name == plan.options.time) {
    notes.push_back(Note(column.name, "does not look like a time, and is taken as ms since 1970",
                         "date(s)", "is how to give a unit or a pattern"));
  } else if (type == Type::kNumber && guess->respells &&
             std::ranges::any_of(plan.flags.query.keys, is_key)) {
    notes.push_back(Note(column.name, "is read as numbers, so such keys as 3.1 and 3.10 are one",
                         "category", "keeps them apart"));
  }
}

}  // namespace

absl::Status CheckHeader(const InputPlan& plan) {
  MR_RETURN_IF_ERROR(CheckNamesAreQuoted(plan));
  const Survey& seen = plan.inferrer->seen();
  const Format* format = seen.found.format;
  if (format == nullptr || !format->tabular || HasManyInputs(plan.options)) return absl::OkStatus();
  std::vector<std::string> names = FieldNames(seen);
  for (const InferredColumn& column : plan.inferrer->revision().columns) {
    const Json options = Json::Parse(column.options).value_or(Json());
    const std::string& heading = options["path"].is_null() ? column.name : options["path"].text();
    if (!plan.Uses(column.name) || IsProvenancePath(heading) ||
        std::ranges::count(names, FoldName(heading), FoldName) > 0)
      continue;
    return BadInput("read as ", format->description,
                    seen.found.header == false ? " with no header (--header says otherwise)"
                                               : " (--format says otherwise)",
                    ", there is no column ", Quoted(heading), Suggest(heading, names));
  }
  return absl::OkStatus();
}

absl::Status CheckFieldsTurnedUp(const InputPlan& plan, const runtime::StreamStats& stats) {
  MR_RETURN_IF_ERROR(CheckNamesAreQuoted(plan));
  for (const Warning& warning : stats.warnings) {
    if (warning.kind == Kind::kUnseen && plan.Uses(warning.column))
      return plan.flags.place_fault
                 ? plan.flags.place_fault(warning.column, BadInput(warning.message))
                 : BadInput(warning.message);
    if (warning.kind == Kind::kLeftOut)
      return LimitExceeded(warning.message, plan.flags.place_fault
                                                ? "; name those that you want"
                                                : "; name those that you want with --select");
  }
  return absl::OkStatus();
}

std::vector<std::string> DescribeMisreading(const runtime::StreamStats& stats) {
  std::vector<std::string> lines;
  for (const Warning& warning : stats.warnings) {
    if (warning.kind == Kind::kUnseen || warning.kind == Kind::kLeftOut) continue;
    std::string remedy = RemedyOf(warning.column, warning.message);
    if (remedy.empty() && warning.kind == Kind::kMisread) {
      remedy = warning.column.empty()
                   ? "; if it is of another form, --format, --delimiter and the like say which"
                   : absl::StrCat("; --column ", Quoted(warning.column + ":TYPE"),
                                  " gives it another type");
    }
    lines.push_back(WithFlagNames(warning.message) + remedy);
  }
  return lines;
}

absl::Status CheckWasRead(const InputPlan& plan, const runtime::StreamStats& stats) {
  if (plan.options.lenient) return absl::OkStatus();
  const std::vector<InferredColumn>& columns = plan.inferrer->revision().columns;
  const Coverage& coverage = stats.total.coverage;
  for (size_t i = 0; i < std::min(columns.size(), coverage.columns.size()); ++i) {
    const ColumnGuess* guess = plan.inferrer->GuessOf(columns[i].name);
    const auto example = std::ranges::find(coverage.examples, columns[i].name, &Sample::column);
    if (guess != nullptr && guess->Has(sign::kText) && example != coverage.examples.end() &&
        !guess->Has(sign::kDigits | sign::kAnyDate | sign::kBool)) {
      return BadOption(Quoted(columns[i].name), " is text, such as ", Quoted(example->text), ": ",
                       example->reason);
    }
  }
  const std::vector<std::string> lines = DescribeMisreading(stats);
  if (lines.empty()) return absl::OkStatus();
  return BadInput(absl::StrJoin(lines, "; and "), ". --lenient gives a result all the same");
}

std::vector<std::string> DescribeInferences(const InputPlan& plan,
                                            const runtime::StreamStats& stats) {
  std::vector<std::string> notes;
  const Survey& seen = plan.inferrer->seen();
  for (const InferredColumn& column : plan.inferrer->revision().columns)
    DescribeColumn(plan, column, notes);
  const Json declared = GivenColumns(plan.options).value_or(Json());
  for (const Warning& warning : stats.warnings) {
    if (warning.kind == Kind::kUnseen && !plan.Uses(warning.column) &&
        !declared[warning.column].is_null())
      notes.push_back(absl::StrCat("--column ", Quoted(warning.column), " is not used",
                                   Suggest(warning.column, FieldNames(seen))));
  }
  if (plan.flags.wants_all_columns && !seen.unreadable.empty())
    notes.push_back("left out, since their types are not read: " + QuotedList(seen.unreadable));
  if (!plan.options.header && seen.found.header == true && plan.flags.aggregates &&
      plan.flags.uses.empty() && IsAllText(seen))
    notes.emplace_back("the first line is taken for a header; --no-header counts it too");
  return notes;
}

bool IsEncodingFault(const absl::Status& fault) {
  return absl::StrContains(fault.message(), "'encoding'");
}

std::string RemedyOf(std::string_view column, std::string_view reason) {
  if (!reason.ends_with(kNeedsPattern)) return "";
  return absl::StrCat(" (as in --column ", Quoted(absl::StrCat(column, ":date(%d/%m/%Y)")), ")");
}

}  // namespace millrace
