#include "core/formats/common/inference/survey.h"

#include <algorithm>
#include <deque>
#include <utility>

#include "absl/strings/strip.h"
#include "core/base/text/number_text.h"
#include "core/formats/common/decoder.h"
#include "core/formats/common/lines/wrapper.h"

namespace millrace {
namespace {

class GuessObserver final : public ValueObserver {
 public:
  explicit GuessObserver(ColumnGuess& guess) : guess_(guess) {}

  void Observe(std::string_view text, char decimal, bool /*readable*/) override {
    guess_.Observe(text, decimal);
  }

 private:
  ColumnGuess& guess_;
};

}  // namespace

Survey Survey::OfFields(const DecodeSpec& spec, const Morsel& morsel) {
  Survey survey;
  UnwrappedLines unwrapped;
  spec.format->find_fields(
      spec, morsel.wrapper == Wrapper::kNone ? morsel : unwrapped.Unwrap(morsel), survey);
  return survey;
}

// The format's own decoder finds the values, so they are just those that a column would be given.
Survey Survey::OfValues(const DecodeSpec& spec, const ColumnRevision& revision,
                        const Morsel& morsel) {
  Survey survey = OfFields(spec, morsel);
  if (survey.found.format != nullptr && survey.found.format->binary) return survey;

  DecodeSpec observing = spec;
  observing.columns.clear();
  observing.schema = {};
  std::vector<std::string> names;  // Of the field behind each of its columns, or empty.
  for (size_t i = 0; i < spec.columns.size(); ++i) {
    const InferredColumn& column = revision.columns[i];
    const bool is_watched = column.watch.reach != ColumnWatch::Reach::kNone;
    // Declared columns may go by position, and so none can be left out.
    if (!is_watched && spec.openness != Openness::kDeclared) continue;
    observing.columns.push_back(spec.columns[i]);
    observing.schema.Add(column.field, spec.columns[i].type).IgnoreError();
    names.push_back(is_watched ? column.field : "");
    if (is_watched && survey.Find(column.field) == nullptr)
      survey.Field(column.field).is_field = false;
  }
  for (const ColumnGuess& field : survey.fields_) {
    const bool is_wanted = spec.openness == Openness::kGaining || revision.surveys_all_fields
                               ? survey.IsListed(field)
                               : field.name != ShortName(field.name) &&
                                     spec.openness == Openness::kNamed &&
                                     spec.schema.Find(ShortName(field.name));
    if (!is_wanted || observing.schema.Find(field.name)) continue;
    Json options = Json::Object({{"type", "text"}});
    if (!field.path.empty()) options.Add("path", field.path);
    if (observing.Add(field.name, options).ok()) names.push_back(field.name);
  }
  if (spec.openness == Openness::kGaining) observing.openness = Openness::kNamed;

  RejectLog rejects(observing.schema);
  RowBuilder rows(observing, [](const Batch& /*batch*/) {});
  std::deque<GuessObserver> observers;
  for (size_t i = 0; i < names.size(); ++i) {
    if (!names[i].empty())
      rows.Observe(i, observers.emplace_back(survey.Field(names[i])), /*every_value=*/true);
  }
  const std::unique_ptr<Decoder> decoder = Decoder::Create(observing, rows, rejects);
  decoder->UseGeneralPathOnly();
  decoder->Decode(morsel);
  return survey;
}

void Survey::Save(WireWriter& out) const {
  out.PutText(found.format != nullptr ? found.format->name : "");
  Archive(found.header, out);
  Archive(unreadable, out);
  Archive(fields_, out);
}

Survey Survey::Load(WireReader& in) {
  Survey survey;
  survey.found.format = Format::Find(in.GetText());
  Unarchive(in, survey.found.header);
  Unarchive(in, survey.unreadable);
  std::vector<ColumnGuess> fields;
  Unarchive(in, fields);
  for (ColumnGuess& field : fields) survey.Field(field.name, field.parent) = std::move(field);
  return survey;
}

ColumnGuess& Survey::Field(std::string_view name, std::string_view parent) {
  const auto [entry, is_new] = indices_.try_emplace(name, fields_.size());
  if (is_new) fields_.push_back({.name = std::string(name)});
  ColumnGuess& field = fields_[entry->second];
  if (field.parent.empty() && !parent.empty()) {
    field.parent = parent;
    Members& members = members_[parent];
    ++members.count;
    members.with_digits += std::ranges::any_of(absl::StripPrefix(name, parent), IsDigit);
  }
  return field;
}

const ColumnGuess* Survey::Find(std::string_view name) const {
  const auto found = indices_.find(name);
  return found == indices_.end() ? nullptr : &fields_[found->second];
}

bool Survey::IsCollection(const ColumnGuess& field) const {
  const auto members = members_.find(field.name);
  return field.shape.list ||
         (members != members_.end() && (members->second.count > kMostKeysOfRecord ||
                                        members->second.with_digits > kMostNumberedKeysOfRecord));
}

bool Survey::IsListed(const ColumnGuess& field) const {
  for (const ColumnGuess* inner = &field; !inner->parent.empty();) {
    inner = Find(inner->parent);
    if (IsCollection(*inner)) return false;
  }
  return field.is_field &&
         (field.shape.scalar || IsCollection(field) || !members_.contains(field.name));
}

std::string_view ShortName(std::string_view field) {
  while (absl::ConsumePrefix(&field, "^.")) {
  }
  if (field.starts_with("$[") || field.starts_with("^[")) return field.substr(1);
  return absl::StripPrefix(field, "$.");
}

}  // namespace millrace
