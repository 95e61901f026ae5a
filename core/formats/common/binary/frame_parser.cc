#include "core/formats/common/binary/frame_parser.h"

#include <utility>

#include "absl/container/flat_hash_set.h"
#include "core/base/text/suggest.h"
#include "core/base/text/text.h"
#include "core/formats/common/binary/array_view.h"

namespace millrace {
namespace {

// What a dictionary costs beyond its bytes: for each value, and for each part that was sent.
constexpr uint64_t kDictionaryValueBytes = 24;
constexpr uint64_t kDictionaryPartBytes = 256;

}  // namespace

absl::StatusOr<FrameParser::Step> FrameParser::Read(std::string_view bytes,
                                                    std::vector<Morsel>& morsels) {
  morsels_ = &morsels;
  const size_t before = morsels.size();
  absl::StatusOr<Step> step = ReadFrame(bytes);
  if (!step.ok()) morsels.resize(before);
  return step;
}

absl::StatusOr<std::optional<FrameParser::Step>> FrameParser::Await(std::string_view bytes,
                                                                    uint64_t size) {
  if (size > kMaxFrameBytes)
    return LimitExceeded("a frame of ", size,
                         " bytes passes the limit of 256 MiB; send fewer rows in a batch");
  if (bytes.size() >= size) return std::nullopt;
  return Step{Step::Kind::kTooShort, static_cast<size_t>(size)};
}

absl::Status FrameParser::CheckEnd(size_t waiting) const { return CheckNoPartFrame(waiting); }

absl::Status CheckNoPartFrame(size_t waiting) {
  return waiting == 0 ? absl::OkStatus()
                      : BadInput("a frame was cut off after ", waiting, " bytes");
}

std::vector<std::string> FrameParser::UnreadableNames() const {
  std::vector<std::string> names;
  for (const Field& field : fields_) {
    if (!field.type && !field.has_fields) names.push_back(field.name);
  }
  return names;
}

absl::StatusOr<std::optional<size_t>> FrameParser::FindField(const ColumnSpec& column,
                                                             bool declared,
                                                             const FieldsByPath& by_path) const {
  auto found = by_path.end();
  for (const std::string& path : FieldPaths(column)) {
    if (found == by_path.end()) found = by_path.find(path);
  }
  if (found == by_path.end()) {
    if (!declared) return std::nullopt;
    std::vector<std::string> names;
    names.reserve(fields_.size());
    for (const Field& field : fields_) names.push_back(field.name);
    return BadInput("the feed's schema has no column ", Quoted(column.heading),
                    Suggest(column.heading, names));
  }
  if (found->second == kRepeated)
    return BadInput("the feed's schema has two columns named ", Quoted(column.heading));
  const Field& field = fields_[found->second];
  if (field.type && (!declared || FieldType{*field.type, field.storage}.Suits(column.type)))
    return found->second;
  return BadInput("the column ", Quoted(column.heading), " is ", field.described,
                  " in the feed, which cannot be read",
                  declared ? absl::StrCat(" as ", TypeName(column.type)) : "",
                  field.type ? absl::StrCat("; declare it as ", TypeName(*field.type))
                             : "; convert it before it is sent");
}

absl::Status FrameParser::Choose(const DecodeSpec& spec) {
  FieldsByPath by_path;
  for (size_t i = 0; i < fields_.size(); ++i) {
    if (!by_path.try_emplace(fields_[i].path, i).second) by_path[fields_[i].path] = kRepeated;
  }

  const bool declared = spec.openness == Openness::kDeclared;
  const bool gaining = spec.openness == Openness::kGaining;
  std::vector<bool> wanted(fields_.size(), gaining);
  chosen_.clear();
  for (const ColumnSpec& column : spec.columns) {
    if (declared && column.reads_provenance) continue;
    MR_ASSIGN_OR_RETURN(const std::optional<size_t> field, FindField(column, declared, by_path));
    if (field) wanted[*field] = true;
    if (declared) chosen_.push_back(*field);
  }
  if (gaining && !fields_.empty()) MR_RETURN_IF_ERROR(CheckSomeFieldIsReadable());
  if (!declared) MR_RETURN_IF_ERROR(Describe(wanted, by_path));

  // Decoders still hold the dictionaries of an earlier, wider schema.
  columns_.resize(std::max(columns_.size(), chosen_.size()));
  for (Column& column : columns_) column.dictionary_size.reset();
  return absl::OkStatus();
}

absl::Status FrameParser::Describe(const std::vector<bool>& wanted, const FieldsByPath& by_path) {
  WireWriter out;
  size_t count = 0;
  for (size_t i = 0; i < fields_.size(); ++i) {
    const Field& field = fields_[i];
    if (field.has_fields) continue;
    DescribedField described = {.name = field.name, .path = field.path};
    if (field.type && by_path.find(field.path)->second != kRepeated)
      described.holds = {*field.type, field.storage, field.trait};
    if (described.holds && wanted[i]) {
      described.array = static_cast<uint32_t>(chosen_.size());
      chosen_.push_back(i);
    }
    described.Save(out);
    ++count;
  }
  if (out.size() > (count + 16) * kMaxDescribedFieldBytes)
    return LimitExceeded("a schema's names pass the limit of 512 bytes each; declare the columns");
  std::string description = std::move(out).Take();
  fields_unshown_ |= description != description_;
  description_ = std::move(description);
  return absl::OkStatus();
}

void FrameParser::ShowFieldsWithoutRows(std::vector<Morsel>& morsels) {
  static constexpr char kNoText[kPaddingBytes] = {};
  if (std::exchange(fields_unshown_, false))
    morsels.push_back({.note = FrameNote{description_}.Write(), .text = kNoText});
}

absl::Status FrameParser::AddDictionary(size_t column, bool replaces, ArrayLayout array,
                                        std::string_view bytes, const Packed* packed) {
  Column& state = columns_[column];
  array.storage = fields_[chosen_[column]].storage;
  const absl::StatusOr<uint64_t> text_bytes =
      packed != nullptr ? packed->unpacked_bytes : ArrayView(array, bytes).Check();
  MR_RETURN_IF_ERROR(About(chosen_[column], text_bytes.status()));

  replaces |= !state.dictionary_size;
  if (replaces) dictionary_bytes_ -= std::exchange(state.dictionary_bytes, 0);
  const uint64_t cost = std::max<uint64_t>(bytes.size(), *text_bytes) +
                        (array.rows * kDictionaryValueBytes) + kDictionaryPartBytes;
  state.dictionary_bytes += cost;
  dictionary_bytes_ += cost;
  if (dictionary_bytes_ > kMaxDictionaryBytes) {
    return LimitExceeded("with ", Quoted(fields_[chosen_[column]].name),
                         " the feed's dictionaries pass the limit of 256 MiB; its sender must "
                         "repeat the schema or replace them now and then");
  }
  state.dictionary_size = array.rows + (replaces ? 0 : state.dictionary_size.value_or(0));
  DictionaryNote note = {static_cast<uint32_t>(column), replaces, std::move(array)};
  if (packed != nullptr) note.packing = {packed->notes.front(), fields_[chosen_[column]].name};
  morsels_->push_back({.kind = Morsel::Kind::kDictionary,
                       .note = note.Write(),
                       .text = bytes,
                       .needs_codecs = packed != nullptr && packed->needs_codecs});
  return absl::OkStatus();
}

absl::Status FrameParser::AddBatch(uint64_t rows, std::span<ArrayLayout> arrays,
                                   std::string_view bytes, const Packed* packed) {
  MR_RETURN_IF_ERROR(CheckFrameValues(rows * std::max<size_t>(arrays.size(), 1)));
  FrameNote note = {.description = description_};
  note.arrays.reserve(arrays.size());
  for (size_t column = 0; column < arrays.size(); ++column) {
    const Field& field = fields_[chosen_[column]];
    ArrayLayout& array = arrays[column];
    if (!array.storage.coded) array.storage = field.storage;
    array.dictionary_size = columns_[column].dictionary_size.value_or(0);
    if (packed == nullptr)
      MR_RETURN_IF_ERROR(About(chosen_[column], ArrayView(array, bytes).Check().status()));
    note.arrays.push_back({{*field.type, field.storage}, std::move(array)});
    if (packed != nullptr) note.arrays.back().packing = {packed->notes[column], field.name};
  }
  if (rows == 0) return absl::OkStatus();
  fields_unshown_ = false;
  morsels_->push_back({.rows = static_cast<uint32_t>(rows),
                       .note = note.Write(),
                       .text = bytes,
                       .needs_codecs = packed != nullptr && packed->needs_codecs});
  return absl::OkStatus();
}

void FrameParser::AddRuledOut(uint32_t rows) {
  morsels_->push_back({.kind = Morsel::Kind::kRuledOut, .rows = rows});
}

absl::Status FrameParser::About(size_t field, const absl::Status& status) const {
  if (status.ok()) return status;
  return {status.code(), absl::StrCat("a frame is unreadable in the column ",
                                      Quoted(fields_[field].name), ": ", status.message())};
}

Json FrameParser::Field::Declaration() const {
  return Json::Object({{"type", TypeName(*type)}, {"path", path}});
}

absl::Status FrameParser::CheckSomeFieldIsReadable() const {
  std::vector<std::string> names;
  for (const Field& field : fields_) {
    if (field.type) return absl::OkStatus();
    names.push_back(field.name);
  }
  return BadInput("the feed's schema has no column of a type that can be read",
                  names.empty() ? "" : ", only ", QuotedList(names));
}

void KeepNamesApart(std::span<FrameParser::Field> fields) {
  absl::flat_hash_set<std::string> odd_names;
  for (const FrameParser::Field& field : fields) {
    if (field.name != field.path) odd_names.insert(field.name);
  }
  for (FrameParser::Field& field : fields) {
    if (field.name == field.path && odd_names.contains(field.name)) field.name.insert(0, "$.");
  }
}

absl::Status CheckFrameValues(uint64_t count) {
  if (count <= kMaxFrameValues) return absl::OkStatus();
  return LimitExceeded("a frame has more than the limit of ", kMaxFrameValues,
                       " values; send fewer rows in a batch");
}

}  // namespace millrace
