#include "core/runtime/coverage.h"

#include <algorithm>
#include <utility>

#include "core/base/text/suggest.h"
#include "core/base/text/text.h"
#include "core/execution/expression/builtin_catalog.h"
#include "core/formats/common/inference/schema_inferrer.h"
#include "core/formats/common/value_text.h"
#include "core/runtime/stream_spec.h"

namespace millrace {
namespace {

// Whether it casts doubt on the input around it, however rare it is.
bool CastsDoubt(const Sample& sample) {
  return sample.reason == kNeedsPattern || sample.reason == kAmbiguousMark ||
         sample.reason == kOtherHeader;
}

// More than a tenth, and more than three.
bool IsMuch(uint64_t bad, uint64_t good) { return bad > 3 && 9 * bad > good; }

std::string Cause(const Coverage& coverage, const std::string& column) {
  const auto example = std::ranges::find(coverage.examples, column, &Sample::column);
  if (example == coverage.examples.end()) return "";
  return absl::StrCat(", such as ", Quoted(example->text), ": ", example->reason);
}

Warning Unseen(const std::string& name, const Coverage& coverage) {
  const auto in_rows = [&](const std::string& field) { return field.ends_with("[0]." + name); };
  const auto inner = std::ranges::find_if(coverage.fields, in_rows);
  return {Warning::Kind::kUnseen, name,
          absl::StrCat("no record has a value for ", Quoted(name),
                       inner == coverage.fields.end()
                           ? Suggest(name, coverage.fields)
                           : absl::StrCat("; set 'rows' to ",
                                          Quoted(inner->substr(0, inner->rfind("[0].")) + "[]")))};
}

std::vector<std::string> UnknownNames(std::span<const QuerySpec> questions,
                                      const SchemaInferrer& inferrer) {
  std::vector<std::string> names;
  for (const QuerySpec& question : questions) {
    for (NameUse& use : FindNameUses(question, BuiltinCatalog()).value_or(std::vector<NameUse>())) {
      if (!inferrer.Knows(use.name) && std::ranges::count(names, use.name) == 0)
        names.push_back(std::move(use.name));
    }
  }
  return names;
}

}  // namespace

void Coverage::Add(const Coverage& other) {
  records += other.records;
  bad_records += other.bad_records;
  columns.resize(std::max(columns.size(), other.columns.size()));
  for (size_t i = 0; i < other.columns.size(); ++i) {
    columns[i].was_seen |= other.columns[i].was_seen;
    columns[i].values += other.columns[i].values;
    columns[i].bad_values += other.columns[i].bad_values;
  }
  for (const Sample& sample : other.examples) {
    const auto known = std::ranges::find(examples, sample.column, &Sample::column);
    if (known == examples.end()) {
      examples.push_back(sample);
    } else if (CastsDoubt(sample) && !CastsDoubt(*known)) {
      *known = sample;
    }
  }
  for (const std::string& field : other.fields) {
    if (fields.size() < kMaxSuggestedFields && std::ranges::count(fields, field) == 0)
      fields.push_back(field);
  }
}

std::vector<Warning> FindWarnings(const Coverage& coverage, const StreamSpec& spec,
                                  const SchemaInferrer& inferrer,
                                  std::vector<QuerySpec> questions) {
  using enum Warning::Kind;
  const Schema& schema = spec.schema();
  std::vector<Warning> warnings;
  if (IsMuch(coverage.bad_records, coverage.records)) {
    warnings.push_back(
        {kMisread, "",
         absl::StrCat(coverage.bad_records, " of ", coverage.bad_records + coverage.records,
                      " records cannot be read", Cause(coverage, ""))});
  }
  const auto line = std::ranges::find(coverage.examples, "", &Sample::column);
  if (line != coverage.examples.end() && CastsDoubt(*line))
    warnings.push_back({kContradicted, "", absl::StrCat(Quoted(line->text), " is ", line->reason)});
  if (coverage.records == 0) return warnings;

  for (size_t i = 0; i < std::min(schema.size(), coverage.columns.size()); ++i) {
    const std::string& name = schema.names()[i];
    const auto& [was_seen, values, bad] = coverage.columns[i];
    const ColumnGuess* field = inferrer.seen().Find(inferrer.revision().columns[i].field);
    if (!was_seen && (field == nullptr || !field->is_field) &&
        std::ranges::count(coverage.fields, name) == 0)
      warnings.push_back(Unseen(name, coverage));
    if (std::string contradiction = inferrer.FindContradiction(i); !contradiction.empty()) {
      warnings.push_back({kContradicted, name, std::move(contradiction)});
      continue;
    }
    if (bad == 0) continue;
    const auto example = std::ranges::find(coverage.examples, name, &Sample::column);
    const bool in_doubt =
        example != coverage.examples.end() &&
        (CastsDoubt(*example) || (example->reason == kAmbiguousZone && values == 0));
    if (!in_doubt && !IsMuch(bad, values)) continue;
    warnings.push_back({in_doubt ? kInDoubt : kMisread, name,
                        absl::StrCat(bad, " of the ", bad + values, " values of ", Quoted(name),
                                     " cannot be read", Cause(coverage, name))});
  }
  if (!spec.is_open()) return warnings;

  if (spec.filter) questions.push_back({.filters = {*spec.filter}});
  const Coverage named{.fields = schema.names()};
  for (const std::string& name : UnknownNames(questions, inferrer))
    warnings.push_back(Unseen(name, named));
  if (inferrer.is_full())
    warnings.push_back({kLeftOut, "", "the input has more fields than the limit of 4,096 columns"});
  return warnings;
}

void AddWarnings(std::span<const Warning> warnings, Json& statistics) {
  Json messages = Json::Array();
  for (const Warning& warning : warnings) messages.Push(warning.message);
  if (!warnings.empty()) statistics.Add("warnings", std::move(messages));
}

}  // namespace millrace
