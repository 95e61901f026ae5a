#include "native/cli/input/input_plan.h"

#include <algorithm>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/match.h"
#include "core/base/text/number_text.h"
#include "core/base/text/text.h"
#include "core/base/text/utf8.h"
#include "native/cli/format_flags.h"

namespace millrace {
namespace {

class Planner {
 public:
  Planner(const QueryFlags& flags, const Inference& inference, Json declared)
      : inference_(inference),
        declared_(std::move(declared)),
        groups_(flags.aggregates),
        tabular_(inference.format.format->tabular),
        binary_(inference.format.format->binary) {
    for (const ColumnGuess& guess : inference.columns) {
      guesses_.try_emplace(guess.name(), &guess);
      plan_.known.push_back(guess.name());
    }
    for (const NameUse& use : flags.uses) {
      Need& need = needs_[use.name];
      // A field used both as text and as a number can only be checked as the number.
      if (!need.type || (use.type && IsString(*need.type))) need.type = use.type;
      need.as_written |= !use.type;
      need.sorts |= use.sorts;
      need.bare &= use.bare;
    }
  }

  absl::StatusOr<InputPlan> Plan(const QueryFlags& flags) && {
    const bool positional = tabular_ && inference_.format.header == false;
    if (positional && !declared_.keys().empty() && guesses_.count(declared_.keys().front()) == 0) {
      for (const std::string& name : declared_.keys()) Add(name);  // They name the fields in order.
    } else if (positional || flags.wants_all_columns) {
      for (const ColumnGuess& guess : inference_.columns) {
        if (guess.listed)
          Add(guess.name(),
              /*needed=*/flags.wants_all_columns || needs_.contains(guess.name()));
      }
      for (const std::string& name : declared_.keys()) Add(name);
    }
    for (const NameUse& use : flags.uses) {
      if (tabular_ && !inference_.columns.empty() && columns_[use.name].is_null() &&
          declared_[use.name].is_null() && FindGuess(use.name) == nullptr) {
        return BadInput(
            "read as ", inference_.format.format->description,
            positional ? " with no header (--header says otherwise)" : " (--format says otherwise)",
            ", there is no column ", Quoted(use.name), Suggest(use.name, plan_.known));
      }
      Add(use.name);
    }
    for (const std::string& name : declared_.keys()) {
      if (columns_[name].is_null() && FindGuess(name) == nullptr)
        plan_.notes.push_back(
            absl::StrCat("--column ", Quoted(name), " is not used", Suggest(name, plan_.known)));
    }
    if (flags.wants_all_columns && !inference_.unreadable.empty())
      plan_.notes.push_back(absl::StrCat("left out, since their types are not read: ",
                                         QuotedList(inference_.unreadable)));
    // Rows must be decoded even if they are only counted.
    if (columns_.keys().empty())
      Add(inference_.columns.empty() ? "value" : inference_.columns.front().name(),
          /*needed=*/false);

    plan_.stream = inference_.format.ToJson();
    plan_.stream.Add("columns", std::move(columns_));
    plan_.stream.Add("keepRows", 0);
    return std::move(plan_);
  }

 private:
  // What all the uses of one field ask of it.
  struct Need {
    std::optional<Type> type;
    bool as_written = false;  // It is a key, or is printed.
    bool sorts = false;
    bool bare = true;
  };

  const ColumnGuess* FindGuess(const std::string& name) const {
    if (const auto found = guesses_.find(name); found != guesses_.end()) return found->second;
    const auto alike = [&](const ColumnGuess& guess) {
      return tabular_ && ToLower(guess.name()) == ToLower(name);
    };
    const auto found = std::ranges::find_if(inference_.columns, alike);
    return found == inference_.columns.end() ? nullptr : &*found;
  }

  void Add(const std::string& name, bool needed = true) {
    if (!columns_[name].is_null()) return;
    const ColumnGuess* guess = FindGuess(name);
    const Json& declared = declared_[name];
    if (!declared.is_null()) {
      const std::string& path = declared["path"].is_string() ? declared["path"].text() : name;
      if (!tabular_ && !binary_ && FindGuess(path) == nullptr) plan_.unseen.push_back(name);
      return columns_.Add(name, declared);
    }
    const Need need = needs_.try_emplace(name, Need{.as_written = true}).first->second;
    if (need.sorts && !need.type && !binary_ && (guess == nullptr || !guess->has_values())) {
      Note(name, "has no value in the sample, and is sorted as text", "number",
           "sorts it as numbers");
    }
    if (guess == nullptr) {
      if (needed && !binary_) plan_.unseen.push_back(name);
      return columns_.Add(name, TypeName(need.type.value_or(Type::kCategory)));
    }

    const Type suited =
        need.sorts && !need.type ? guess->TypeForSorting() : guess->TypeForUse(need.type);
    // What the input gave as text, and nothing computes with, stays text.
    const bool stays_text = need.bare && guess->quoted && suited != Type::kDate;
    const Type fallback = needed ? Type::kCategory : Type::kText;
    Type type = (needed || binary_) && !stays_text ? suited : fallback;
    if (type == Type::kNumber && need.type != Type::kDate && guess->has_unsafe_integers() &&
        guess->fits_integer())
      type = Type::kInteger;
    Json column = guess->Declare(type);
    if (column.is_string()) column = Json::Object({{"type", column}});
    // An id must not be merged with its neighbour, even if it comes after the sample.
    if (type == Type::kNumber && needed &&
        (guess->has_unsafe_integers() || (need.as_written && !guess->has_codes())))
      column.Set("exact", true);
    if (column["unit"].is_string()) {
      Note(name, absl::StrCat("is read as a date in ", column["unit"].text(), ", and counts in ms"),
           "number", "leaves it as it is");
    } else if (need.type == Type::kDate && type == Type::kNumber) {
      Note(name, "does not look like a time, and is taken as ms since 1970", "date(%Y%m%d)",
           "is how to give a pattern or a unit");
    } else if (type == Type::kNumber && need.bare && groups_ && guess->spells_a_number_two_ways()) {
      Note(name, "is read as numbers, so such keys as 3.1 and 3.10 are one", "category",
           "keeps them apart");
    }
    columns_.Add(name, std::move(column));
  }

  void Note(std::string_view name, std::string_view fact, std::string_view type,
            std::string_view effect) {
    plan_.notes.push_back(absl::StrCat(Quoted(name), " ", fact, "; --column ",
                                       Quoted(absl::StrCat(name, ":", type)), " ", effect));
  }

  const Inference& inference_;
  Json declared_;
  bool groups_;
  bool tabular_;
  bool binary_;
  absl::flat_hash_map<std::string, const ColumnGuess*> guesses_;
  absl::flat_hash_map<std::string, Need> needs_;
  Json columns_ = Json::Object();
  InputPlan plan_;
};

// sum(2019) is valid, but beside a column of that name is surely not what was meant.
absl::Status RefuseNumeralsForNames(const QueryOptions& options, const InputPlan& plan) {
  for (const std::string& name : plan.known) {
    const auto uses_it = [&](const std::string& aggregate) {
      return absl::StrContains(aggregate, absl::StrCat("(", name, ")"));
    };
    if (ParseNumber(name) && std::ranges::any_of(options.aggregates, uses_it))
      return BadOption("in --agg, ", name, " is a number; for the column, write `", name, "`");
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<InputPlan> InputPlan::Create(const QueryOptions& options, const QueryFlags& flags,
                                            const Inference& inference) {
  MR_ASSIGN_OR_RETURN(Json declared, GivenColumns(options));
  MR_ASSIGN_OR_RETURN(InputPlan plan, Planner(flags, inference, std::move(declared)).Plan(flags));

  MR_RETURN_IF_ERROR(RefuseNumeralsForNames(options, plan));
  if (!options.header && inference.format.header == true && inference.is_all_text() &&
      flags.aggregates && flags.uses.empty()) {
    plan.notes.emplace_back("the first line is taken for a header; --no-header counts it too");
  }
  if (flags.wants_all_columns && inference.format.format->line_delimited &&
      !inference.format.format->tabular)
    plan.watched_format = inference.format;

  // Each file of several has its own delimiter and decimal mark.
  if (options.sources.size() > 1 && !options.delimiter) plan.stream.Set("delimiter", Json());
  if (options.sources.size() > 1 && !options.decimal) plan.stream.Set("decimal", Json());
  if (options.time) plan.stream.Add("timeColumn", *options.time);
  if (!options.dedup.empty()) {
    plan.stream.Add(
        "dedup", Json::Object({{"key", Json::Array(options.dedup)}, {"last", options.dedup_last}}));
  }
  return plan;
}

}  // namespace millrace
