#include "core/formats/common/inference/schema_inferrer.h"

#include <algorithm>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "core/base/text/text.h"
#include "core/base/text/utf8.h"

namespace millrace {

SchemaInferrer::SchemaInferrer(const Json& declared, Openness openness, Typing typing,
                               bool has_marks)
    : typing_(typing), has_marks_(has_marks), revision_{.openness = openness} {
  for (size_t i = 0; i < declared.keys().size(); ++i) {
    if (Entry* entry = AddEntry(declared.keys()[i], declared.keys()[i])) {
      entry->declared = ColumnOptions(declared.items()[i]);
      entry->place = next_place_++;
    }
  }
  Revise();
}

SchemaInferrer::Entry* SchemaInferrer::AddEntry(std::string name, std::string field) {
  is_full_ |= entries_.size() == kMaxColumns;
  if (is_full_ || !by_name_.try_emplace(name, entries_.size()).second) return nullptr;
  return &entries_.emplace_back(std::move(name), std::move(field));
}

void SchemaInferrer::Want(std::string_view name, const ColumnNeed& need, bool at_once) {
  if (revision_.openness == Openness::kDeclared) return;
  const auto [known, is_new] = needs_.try_emplace(name, need);
  if (!is_new) known->second.Add(need);
  if ((at_once || IsProvenancePath(name)) && !by_name_.contains(name))
    AddEntry(std::string(name), std::string(name));
  Revise();
}

void SchemaInferrer::Learn(const Survey& survey) {
  const bool is_first = revision_.surveys_first_rows;
  Absorb(survey);
  if (is_first && seen_.found.header == false) NameFieldsInOrder();
  if (revision_.openness != Openness::kDeclared) AddColumns();
  PlaceColumns();
  Revise();
}

void SchemaInferrer::Absorb(const Survey& survey) {
  if (seen_.found.format == nullptr) seen_.found = survey.found;
  for (const std::string& name : survey.unreadable) {
    if (std::ranges::count(seen_.unreadable, name) == 0) seen_.unreadable.push_back(name);
  }
  // Headers of different files may differ in case alone.
  absl::flat_hash_map<std::string, std::string> folded;
  if (survey.found.format != nullptr && survey.found.format->tabular) {
    for (const ColumnGuess& field : seen_.fields()) {
      const ColumnGuess* same = survey.Find(field.name);
      if (field.is_field && (same == nullptr || !same->is_field))
        folded[ToLower(field.name)] = field.name;
    }
  }
  for (const ColumnGuess& field : survey.fields()) {
    const bool is_known = seen_.Find(field.name) != nullptr;
    const bool is_spare =
        revision_.openness == Openness::kDeclared && !by_name_.contains(field.name);
    const ColumnGuess* parent = field.parent.empty() ? nullptr : seen_.Find(field.parent);
    if (!is_known && (is_spare || (!field.is_field && field.signs == 0) ||
                      (!folded.empty() && field.is_field && folded.contains(ToLower(field.name))) ||
                      seen_.fields().size() >= kMaxInferredPlaces))
      continue;
    ColumnGuess& guess = seen_.Field(field.name, parent != nullptr ? field.parent : "");
    if (!is_known) {
      guess.path = field.path;
      guess.is_field = field.is_field;
    }
    const size_t first_values = guess.first.size();
    guess.Append(field);
    if (rewound_ && first_values > 0) guess.first.resize(first_values);
  }
}

// With no header, declared names that are not those of fields stand for the fields in order.
void SchemaInferrer::NameFieldsInOrder() {
  const ColumnGuess* named = entries_.empty() ? nullptr : seen_.Find(entries_.front().name);
  if (revision_.openness == Openness::kDeclared || (named != nullptr && named->is_field)) return;
  size_t position = 0;
  for (Entry& entry : entries_) {
    if (!entry.declared.is_object()) break;
    if (entry.name == kFilePath || IsProvenancePath(entry.declared["path"].text())) continue;
    ++position;
    if (!entry.declared["path"].is_null()) continue;
    entry.field = absl::StrCat("column", position);
    entry.declared.Add("path", entry.field);
  }
}

void SchemaInferrer::AddColumns() {
  absl::flat_hash_set<std::string> read;
  for (const Entry& entry : entries_) {
    read.insert(entry.field);
    if (entry.declared["path"].is_string()) read.insert(entry.declared["path"].text());
  }
  for (const ColumnGuess& field : seen_.fields()) {
    if (read.contains(field.name) || !seen_.IsListed(field)) continue;
    std::string name(ShortName(field.name));
    const ColumnGuess* inner = name != field.name ? seen_.Find(name) : nullptr;
    const auto known = by_name_.find(name);
    if (known != by_name_.end() && name != field.name && inner == nullptr &&
        entries_[known->second].field == name &&
        entries_[known->second].declared["path"].is_null()) {
      entries_[known->second].field = field.name;  // It was named before its place was known.
    } else if (revision_.openness == Openness::kGaining) {
      if (known != by_name_.end() || inner != nullptr)
        name = name != field.name ? field.name : absl::StrCat("@.", name);
      AddEntry(std::move(name), field.name);
    }
  }
}

void SchemaInferrer::PlaceColumns() {
  absl::flat_hash_map<std::string_view, Entry*> unplaced;
  for (Entry& entry : entries_) {
    if (entry.place == InferredColumn::kLastPlace) unplaced[entry.field] = &entry;
  }
  for (const ColumnGuess& field : seen_.fields()) {
    const auto found = unplaced.find(field.name);
    if (found != unplaced.end() && seen_.IsListed(field)) found->second->place = next_place_++;
  }
}

void SchemaInferrer::Revise() {
  ColumnRevision next{revision_.number + 1, revision_.openness};
  if (is_full_ && next.openness == Openness::kGaining) next.openness = Openness::kNamed;
  next.surveys_first_rows = next.openness != Openness::kDeclared && seen_.found.format == nullptr &&
                            seen_.fields().empty();
  next.surveys_all_fields = next.surveys_first_rows && (typing_ == Typing::kLive || needs_.empty());
  for (Entry& entry : entries_) {
    const ColumnGuess* found = seen_.Find(entry.field);
    ColumnGuess unseen{.name = entry.field};
    if (IsProvenancePath(entry.field)) unseen.stated = TypeOfProvenance(entry.field);
    const ColumnGuess& guess = found != nullptr ? *found : unseen;
    const auto need = needs_.find(entry.name);
    const bool assumed_point = typing_ == Typing::kLive && entry.choice &&
                               entry.choice->options["decimal"].text() != "," &&
                               (entry.choice->watch.known & sign::kMarkAssumed) != 0;
    entry.choice = entry.declared.is_null()
                       ? ChooseColumn(guess, need != needs_.end() ? need->second : need_of_others_,
                                      typing_, entry.choice ? &*entry.choice : nullptr)
                       : CompleteColumn(guess, entry.declared, has_marks_);
    ColumnChoice& choice = *entry.choice;
    const bool is_json =
        seen_.found.format != nullptr && !seen_.found.format->tabular && !guess.stated;
    if (is_json && entry.declared.is_null() && IsString(choice.type) &&
        guess.Has(sign::kContainer) && !guess.shape.scalar)
      choice.trait = Schema::Trait::kJson;
    entry.changed_mark |= assumed_point && choice.options["decimal"].text() == ",";
    const std::string& path = guess.path.empty() ? entry.field : guess.path;
    if (next.openness != Openness::kDeclared && path != entry.name &&
        choice.options["path"].is_null())
      choice.options.Add("path", path);
    if (rewound_) choice.watch.known |= guess.signs;
    const InferredColumn& column = next.columns.emplace_back(
        entry.name, entry.field, choice.options.Write(), choice.trait,
        !entry.declared.is_null() || seen_.IsCollection(guess), choice.watch, entry.place);
    const size_t index = next.columns.size() - 1;
    if (index >= revision_.columns.size() || !column.ReadsLike(revision_.columns[index]))
      last_changed_ = entry.name;
  }
  if (revision_.number == 0 || next.columns != revision_.columns ||
      next.openness != revision_.openness ||
      next.surveys_first_rows != revision_.surveys_first_rows)
    revision_ = std::move(next);
}

void SchemaInferrer::Rewind() {
  rewound_ = true;
  Revise();
}

bool SchemaInferrer::KeepAsText(std::string_view column) {
  const auto need = needs_.find(column);
  if (need == needs_.end() || GuessOf(column) == nullptr || !GuessOf(column)->Has(sign::kText) ||
      (need->second.type && !IsString(*need->second.type)) ||
      std::exchange(need->second.as_text, true))
    return false;
  Revise();
  return true;
}

// In a table, a name that starts like such a path is only a name.
bool SchemaInferrer::IsOutsideRows(std::string_view field) const {
  const Format* format = seen_.found.format;
  return ShortName(field) != field && (format == nullptr || !(format->binary || format->tabular));
}

std::vector<std::string> SchemaInferrer::ListedColumns() const {
  absl::flat_hash_map<std::string, std::string> by_field;
  for (const Entry& entry : entries_) by_field[entry.field] = entry.name;
  std::vector<std::string> names;
  for (const ColumnGuess& field : seen_.fields()) {
    if (!seen_.IsListed(field) || IsOutsideRows(field.name)) continue;
    if (auto column = by_field.extract(field.name)) names.push_back(std::move(column.mapped()));
  }
  for (const Entry& entry : entries_) {
    if (!entry.declared.is_null() && by_field.contains(entry.field)) names.push_back(entry.name);
  }
  return names;
}

const ColumnGuess* SchemaInferrer::GuessOf(std::string_view column) const {
  const auto found = by_name_.find(column);
  if (found == by_name_.end() || !entries_[found->second].declared.is_null()) return nullptr;
  return seen_.Find(entries_[found->second].field);
}

std::string SchemaInferrer::FindContradiction(size_t column) const {
  const Entry& entry = entries_[column];
  if (entry.changed_mark) {
    return absl::StrCat(Quoted(entry.name),
                        " has a decimal comma, but numbers such as '1.200' came before that showed "
                        "and were read with a point; set 'decimal'");
  }
  const ColumnGuess* guess = GuessOf(entry.name);
  if (guess == nullptr || entry.choice->type != Type::kDate || !guess->Has(sign::kNotDayFirst) ||
      !guess->Has(sign::kNotMonthFirst))
    return "";
  return absl::StrCat("some dates of ", Quoted(entry.name),
                      " have the day first and others the month; read the two kinds apart");
}

Json SchemaInferrer::Declaration() const {
  std::vector<std::string> names;
  for (const Entry& entry : entries_) {
    const ColumnGuess* guess = GuessOf(entry.name);
    if (guess != nullptr && IsOutsideRows(entry.field) && seen_.IsListed(*guess))
      names.push_back(entry.name);
  }
  std::ranges::move(ListedColumns(), std::back_inserter(names));

  Json columns = Json::Object();
  for (const std::string& name : names) {
    const Entry& entry = entries_[by_name_.at(name)];
    Json options = entry.declared;
    if (const ColumnGuess* guess = GuessOf(name)) {
      options = ChooseColumn(*guess, {.verbatim = false}, Typing::kSample, nullptr).options;
      if (entry.name != entry.field && options["path"].is_null()) options.Add("path", entry.field);
      // It is said, though it need not be, where a reader would wonder.
      const DateUnit unit = UsualUnit(*guess).value_or(DateUnit::kMilliseconds);
      if (options["type"].text() == "date" && unit != DateUnit::kMilliseconds &&
          !guess->Has(sign::kAnyEpoch & ~(sign::kSeconds << static_cast<int>(unit))))
        options.Set("unit", kUnitNames[static_cast<size_t>(unit)]);
    }
    columns.Add(name, options.keys().size() == 1 ? options["type"] : options);
  }
  return columns;
}

// For each column, {name, field, options, typed, trait, place}; or null if its declaration says all
// there is.
Json SchemaInferrer::Save(const ColumnRevision& revision) {
  Json saved = Json::Array();
  for (const InferredColumn& column : revision.columns) {
    Json options = Json::Parse(column.options).value_or(Json());
    const bool is_date = options["type"].text() == "date";
    if (is_date && options["unit"].is_null() && options["pattern"].is_null() &&
        (column.watch.reach != ColumnWatch::Reach::kEvery || column.watch.only_for_clocks))
      options.Add("unit", "auto");
    const bool says_more =
        revision.openness != Openness::kDeclared || (is_date && !options["unit"].is_null());
    saved.Push(says_more ? Json::Object({{"name", column.name},
                                         {"field", column.field},
                                         {"options", std::move(options)},
                                         {"typed", column.trait != Schema::Trait::kUntyped},
                                         {"trait", static_cast<uint64_t>(column.trait)},
                                         {"place", uint64_t{column.place}}})
                         : Json());
  }
  return saved;
}

void SchemaInferrer::Restore(const Json& saved) {
  for (const Json& column : saved.items()) {
    if (column.is_null()) continue;
    const std::string& name = column["name"].text();
    const Json& options = column["options"];
    if (revision_.openness != Openness::kDeclared) AddEntry(name, column["field"].text());
    const auto known = by_name_.find(name);
    if (known == by_name_.end()) continue;
    Entry& entry = entries_[known->second];
    if (entry.declared.is_null()) {
      entry.place = column["place"].is_null() ? known->second : column["place"].count();
      if (entry.place < InferredColumn::kLastPlace)
        next_place_ = std::max(next_place_, entry.place + 1);
    }
    if (!column["typed"].is_true()) continue;
    if (entry.declared.is_null()) {
      entry.field = column["field"].text();
      ColumnGuess& guess = seen_.Field(entry.field);
      guess.path = options["path"].text();
      guess.shape.scalar = true;
      if (options["decimal"].text() == ",") guess.signs |= sign::kShowsComma;
      if (const std::string& pattern = options["pattern"].text(); !pattern.empty())
        guess.signs |= pattern.starts_with("%d") ? sign::kNotMonthFirst : sign::kNotDayFirst;
      entry.choice = {
          options, TypeNamed(options["type"].text()),
          static_cast<Schema::Trait>(column["trait"].is_null() ? 0 : column["trait"].count())};
    } else if (entry.choice->watch.reach == ColumnWatch::Reach::kEvery) {
      entry.declared.Set("unit", options["unit"]);
    }
  }
  Revise();
}

}  // namespace millrace
