#include "core/formats/common/binary/frame_parser.h"

#include <utility>

#include "absl/container/flat_hash_map.h"
#include "core/base/text/text.h"
#include "core/formats/common/binary/array_view.h"

namespace millrace {
namespace {

// What a dictionary costs beyond its bytes: for each value, and for each part that was sent.
constexpr uint64_t kDictionaryValueBytes = 24;
constexpr uint64_t kDictionaryPartBytes = 256;

std::string SpellPath(const JsonPath& path) {
  std::string spelt;
  for (const PathStep& step : path.steps) {
    const auto* key = std::get_if<std::string>(&step);
    spelt = key != nullptr ? AppendKey(spelt, *key)
                           : absl::StrCat(spelt, "[", std::get<uint32_t>(step), "]");
  }
  return spelt;
}

// As against a date or a bool, whose unit the feed has settled.
bool IsPlainNumber(const FrameParser::Field& field) {
  return field.type == Type::kNumber || field.type == Type::kInteger;
}

bool Suits(const FrameParser::Field& field, Type type) {
  if (!field.type) return false;
  if (field.storage.kind == Storage::Kind::kNull) return true;
  if (IsString(type)) {
    const bool whole = IsPlainNumber(field) && field.storage.is_whole();
    return IsString(*field.type) || whole;
  }
  return field.type == type || IsPlainNumber(field) ||
         (type == Type::kNumber && !IsString(*field.type));
}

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

absl::Status FrameParser::Choose(const DecodeSpec& spec) {
  constexpr size_t kRepeated = SIZE_MAX;
  absl::flat_hash_map<std::string, size_t> by_path;
  for (size_t i = 0; i < fields_.size(); ++i) {
    if (!by_path.try_emplace(fields_[i].path, i).second) by_path[fields_[i].path] = kRepeated;
  }

  chosen_.clear();
  columns_.resize(spec.columns.size());
  for (const ColumnSpec& column : spec.columns) {
    auto found = by_path.end();
    for (const JsonPath& path : column.paths) {
      if (found == by_path.end()) found = by_path.find(SpellPath(path));
    }
    if (found == by_path.end()) {
      std::vector<std::string> names;
      names.reserve(fields_.size());
      for (const Field& field : fields_) names.push_back(field.name);
      return BadInput("the feed's schema has no column ", Quoted(column.heading),
                      Suggest(column.heading, names));
    }
    if (found->second == kRepeated)
      return BadInput("the feed's schema has two columns named ", Quoted(column.heading));
    const Field& field = fields_[found->second];
    if (!Suits(field, column.type)) {
      return BadInput("the column ", Quoted(column.heading), " is ", field.described,
                      " in the feed, which cannot be read as ", TypeName(column.type),
                      field.type ? absl::StrCat("; declare it as ", TypeName(*field.type))
                                 : "; convert it before it is sent");
    }

    Column& state = columns_[chosen_.size()];
    state.storage = field.storage;
    if (IsPlainNumber(field)) state.storage.exponent += column.unit_shift();
    state.dictionary_size.reset();
    chosen_.push_back(found->second);
  }
  return absl::OkStatus();
}

absl::Status FrameParser::AddDictionary(size_t column, bool replaces, ArrayLayout array,
                                        std::string_view bytes) {
  Column& state = columns_[column];
  array.storage = state.storage;
  const absl::StatusOr<uint64_t> text_bytes = ArrayView(array, bytes).Check();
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
  const DictionaryNote note = {static_cast<uint32_t>(column), replaces, std::move(array)};
  morsels_->push_back({.kind = Morsel::Kind::kDictionary, .note = note.Write(), .text = bytes});
  return absl::OkStatus();
}

absl::Status FrameParser::AddBatch(uint64_t rows, std::span<ArrayLayout> arrays,
                                   std::string_view bytes) {
  MR_RETURN_IF_ERROR(CheckFrameValues(rows * arrays.size()));
  WireWriter note;
  for (size_t column = 0; column < arrays.size(); ++column) {
    ArrayLayout& array = arrays[column];
    if (!array.storage.coded) array.storage = columns_[column].storage;
    array.dictionary_size = columns_[column].dictionary_size.value_or(0);
    MR_RETURN_IF_ERROR(About(chosen_[column], ArrayView(array, bytes).Check().status()));
    array.Save(note);
  }
  if (rows > 0)
    morsels_->push_back(
        {.rows = static_cast<uint32_t>(rows), .note = std::move(note).Take(), .text = bytes});
  return absl::OkStatus();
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
  return std::ranges::any_of(fields_, [](const Field& field) { return field.type.has_value(); })
             ? absl::OkStatus()
             : BadInput("the feed's schema has no column of a type that can be read");
}

absl::Status CheckFrameValues(uint64_t count) {
  if (count <= kMaxFrameValues) return absl::OkStatus();
  return LimitExceeded("a frame has more than the limit of ", kMaxFrameValues,
                       " values; send fewer rows in a batch");
}

}  // namespace millrace
