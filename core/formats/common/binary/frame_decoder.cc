#include "core/formats/common/binary/frame_decoder.h"

#include <algorithm>
#include <cmath>

#include "absl/container/flat_hash_map.h"
#include "core/formats/common/binary/array_cursor.h"
#include "core/formats/common/binary/field_reader.h"
#include "core/formats/common/value_text.h"

namespace millrace {
namespace {

class FrameDecoder final : public Decoder {
 public:
  FrameDecoder(const DecodeSpec& spec, RowBuilder& rows, RejectLog& rejects)
      : spec_(spec), rows_(rows), rejects_(rejects) {}

  void Decode(const Morsel& morsel) override {
    bytes_ = morsel.text;
    const Format& format = morsel.format != nullptr ? *morsel.format : *spec_.format;
    Dictionaries& dictionaries =
        morsel.dictionaries != nullptr ? *morsel.dictionaries : own_dictionaries_;
    rejects_.Fail(morsel.kind == Morsel::Kind::kDictionary
                      ? AddToDictionary(format, morsel, dictionaries)
                      : DecodeFrame(format, morsel, dictionaries));
  }

 private:
  static constexpr size_t kAbsent = DescribedField::kNoArray - 1;
  static constexpr std::string_view kUnreadableField =
      "its field in the feed is repeated, or of a type that cannot be read";

  absl::Status AddToDictionary(const Format& format, const Morsel& morsel,
                               Dictionaries& dictionaries) {
    const DictionaryNote note = DictionaryNote::Read(morsel.note);
    const std::vector<FrameArray> values = {{.layout = note.array, .packing = note.packing}};
    cursor_.Begin(format, morsel, values, dictionaries);
    Dictionary& dictionary = dictionaries[note.column];
    if (note.replaces) dictionary = {};
    MR_RETURN_IF_ERROR(cursor_.Prepare(0));
    dictionary.Append(cursor_.part(0).array.layout, cursor_.part(0).bytes);
    return absl::OkStatus();
  }

  absl::Status DecodeFrame(const Format& format, const Morsel& morsel, Dictionaries& dictionaries) {
    const FrameNote note = FrameNote::Read(morsel.note);
    array_count_ = note.arrays.size();
    for (size_t i = 0; i < array_count_; ++i) {
      if (note.arrays[i].layout.dictionary_size <= dictionaries[i].size()) continue;
      rejects_.BadLine("", "a frame's dictionary did not reach its worker");
      return absl::OkStatus();
    }
    if (!note.description && arrays_.empty()) TakeColumnsInOrder();
    if (note.description && note.description != description_) FindColumns(*note.description);

    cursor_.Begin(format, morsel, note.arrays, dictionaries);
    size_t left = morsel.rows;
    do {
      MR_ASSIGN_OR_RETURN(const size_t count, PrepareRows(std::min(left, rows_.room())));
      if (note.description && left == morsel.rows && IsNovel(left)) rows_.NoteNovelty();
      for (size_t column = 0; column < arrays_.size(); ++column) {
        if (arrays_[column] < array_count_) {
          Read(column, cursor_.part(arrays_[column]), count);
          continue;
        }
        SetMissing(column, count);
        for (size_t i = 0; arrays_[column] != kAbsent && i < count; ++i)
          rejects_.BadValue(bytes_, column, "", kUnreadableField);
      }
      rows_.Commit(count);
      cursor_.Advance(count);
      left -= count;
    } while (left > 0);
    return absl::OkStatus();
  }

  // Gives how many of the next `rows` every column has at hand.
  absl::StatusOr<size_t> PrepareRows(size_t rows) {
    for (const size_t array : arrays_) {
      if (array >= array_count_) continue;
      MR_RETURN_IF_ERROR(cursor_.Prepare(array));
      rows = std::min(rows, cursor_.part(array).rows_left());
    }
    return rows;
  }

  void TakeColumnsInOrder() {
    size_t next = 0;
    for (const ColumnSpec& column : spec_.columns)
      arrays_.push_back(column.reads_provenance ? kAbsent : next++);
  }

  void FindColumns(std::string_view description) {
    description_ = description;
    std::vector<DescribedField> fields = DescribedField::LoadAll(description);
    absl::flat_hash_map<std::string_view, size_t> by_path;
    for (size_t i = 0; i < fields.size(); ++i) by_path[fields[i].path] = i;
    arrays_.assign(spec_.columns.size(), kAbsent);
    for (size_t column = 0; column < arrays_.size(); ++column) {
      for (const std::string& path : FieldPaths(spec_.columns[column])) {
        const auto found = by_path.find(path);
        if (found == by_path.end()) continue;
        arrays_[column] = fields[found->second].array;
        const std::optional<FieldType>& holds = fields[found->second].holds;
        const Type type = spec_.columns[column].type;
        has_other_type_ |= holds && holds->type != type && !IsString(type);
        fields[found->second].holds.reset();
        break;
      }
    }
    has_unread_field_ = std::ranges::any_of(
        fields, [](const DescribedField& field) { return field.holds.has_value(); });
  }

  bool IsNovel(size_t rows) {
    if (std::exchange(has_other_type_, false) && spec_.openness != Openness::kDeclared) return true;
    if (spec_.openness == Openness::kGaining && has_unread_field_) return true;
    for (size_t column = 0; column < arrays_.size(); ++column) {
      const size_t array = arrays_[column];
      if (!rows_.cell(column).shows_every_value || array >= array_count_) continue;
      // Only a survey looks past the first part.
      const ArrayPart& part = cursor_.part(array);
      if (part.rows_left() < rows ||
          FieldReader(part.array, part.bytes, *part.dictionary).HasValue())
        return true;
    }
    return false;
  }

  void Read(size_t column, const ArrayPart& part, size_t count) {
    const auto& [array, bytes, dictionary, first] = part;
    const Type type = spec_.columns[column].type;
    FieldReader reader(array, bytes, *dictionary);
    if (reader.is_blank()) {
      SetMissing(column, count);
    } else if (type == Type::kHugeInt || !array.field.Suits(type)) {
      Convert(column, reader, first, count);
    } else if (IsString(type)) {
      ReadStrings(rows_.cell(column), part, count);
    } else if (type == Type::kInteger) {
      ReadIntegers(column, reader.Numbers(first, count), count);
    } else {
      ReadNumbers(column, array.field, reader.Numbers(first, count), count);
    }
  }

  void SetMissing(size_t column, size_t count) {
    const Cell& cell = rows_.cell(column);
    for (size_t i = 0; i < count; ++i) cell.SetMissing(rows_.row() + i);
  }

  // Reads each value as it would be if the feed were text.
  void Convert(size_t column, FieldReader& reader, size_t first, size_t count) {
    SetMissing(column, count);
    const Cell& cell = rows_.cell(column);
    reader.ForEachText(first, count, [&](size_t i, std::string_view text) {
      if (!cell.SetText(rows_.row() + i, text, kLikelyPoint))
        rejects_.BadValue(bytes_, column, text, WhyUnreadable(text, *cell.spec, kLikelyPoint));
    });
  }

  void ReadStrings(const Cell& cell, const ArrayPart& part, size_t count) {
    const ArrayLayout& layout = part.array.layout;
    const size_t first = part.first;
    const ArrayView array(layout, part.bytes);
    const std::span out(cell.codes + rows_.row(), count);
    if (layout.storage.coded) {
      array.ReadCodes(first, out);
      return part.dictionary->Recode(out, cell, identity_);
    }
    std::ranges::fill(out, kMissingCode);
    const bool padded = layout.storage.is_text() && cell.interns;
    array.ForEachText(first, count, [&](size_t row, std::string_view text) {
      out[row - first] =
          padded && !text.empty() ? cell.labels->InternPadded(text) : cell.AddLabel(text);
    });
  }

  void ReadIntegers(size_t column, const FieldReader::Run& run, size_t count) {
    const auto& [array, first] = run;
    const Cell& cell = rows_.cell(column);
    const size_t row = rows_.row();
    if (array.storage().fits_int64())
      return array.ReadInt64s(first, {cell.integers + row, count}, {cell.nulls + row, count});
    for (size_t i = 0; i < count; ++i) {
      const ExactInteger integer = array.IntegerAt(first + i);
      cell.SetInteger(row + i, integer);
      if (integer.bad()) Reject(column, array.Spell(first + i), integer.reason());
    }
  }

  void ReadNumbers(size_t column, const FieldType& field, const FieldReader::Run& run,
                   size_t count) {
    const auto& [array, first] = run;
    const ColumnSpec& spec = spec_.columns[column];
    const std::span out(rows_.cell(column).numbers + rows_.row(), count);
    if (spec.type == Type::kDate || field.type == Type::kDate) {
      const DateUnit unit = field.is_plain_number() ? spec.unit : DateUnit::kMilliseconds;
      return array.ReadDates(first, out, unit);
    }
    array.ReadNumbers(first, out);
    const bool is_bool = spec.type == Type::kBool;
    if (!is_bool && !(spec.exact && field.storage.is_whole())) return;
    for (size_t i = 0; i < count; ++i) {
      const double number = out[i];
      const bool usable = is_bool ? number == 0 || number == 1 : std::abs(number) < 0x1p53;
      if (usable || IsMissing(number)) continue;
      Reject(column, array.Spell(first + i), is_bool ? "not 1 or 0" : kUnsafeInteger);
      out[i] = kMissing;
    }
  }

  void Reject(size_t column, std::string_view text, std::string_view reason) {
    if (ValueObserver* observer = rows_.cell(column).observer)
      observer->Observe(text, '.', /*readable=*/false);
    rejects_.BadValue(bytes_, column, text, reason);
  }

  const DecodeSpec& spec_;
  RowBuilder& rows_;
  RejectLog& rejects_;
  Dictionaries own_dictionaries_;
  const Dictionary::User identity_ = std::make_shared<char>();

  // Of the latest frame that described its fields.
  std::optional<std::string> description_;
  std::vector<size_t> arrays_;  // By column.
  bool has_unread_field_ = false;
  bool has_other_type_ = false;  // Some field's is not its column's, and that is yet to be told.

  // Of the morsel being decoded.
  std::string_view bytes_;
  size_t array_count_ = 0;
  ArrayCursor cursor_;
};

}  // namespace

std::unique_ptr<Decoder> CreateFrameDecoder(const DecodeSpec& spec, RowBuilder& rows,
                                            RejectLog& rejects) {
  return std::make_unique<FrameDecoder>(spec, rows, rejects);
}

}  // namespace millrace
