#include "core/formats/common/binary/frame_decoder.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/formats/common/binary/dictionaries.h"
#include "core/formats/common/value_text.h"

namespace millrace {
namespace {

class FrameDecoder final : public Decoder {
 public:
  FrameDecoder(const DecodeSpec& spec, RowBuilder& rows, RejectLog& rejects)
      : spec_(spec), rows_(rows), rejects_(rejects) {}

  void Decode(const Morsel& morsel) override {
    bytes_ = morsel.text;
    dictionaries_ = morsel.dictionaries != nullptr ? morsel.dictionaries : &own_dictionaries_;
    if (morsel.kind == Morsel::Kind::kDictionary) {
      const DictionaryNote note = DictionaryNote::Read(morsel.note);
      Dictionary& dictionary = (*dictionaries_)[note.column];
      if (note.replaces) dictionary = {};
      return dictionary.Append(note.array, bytes_, spec_.columns[note.column].type);
    }

    std::vector<ArrayLayout> arrays;
    for (WireReader note(morsel.note); !note.done();) {
      const size_t column = arrays.size();
      const ArrayLayout& array = arrays.emplace_back(ArrayLayout::Load(note));
      if (array.storage.coded && array.dictionary_size > (*dictionaries_)[column].size())
        return rejects_.BadLine("", "a frame's dictionary did not reach its worker");
    }
    for (size_t first = 0; first < morsel.rows;) {
      const size_t count = std::min(morsel.rows - first, rows_.room());
      for (size_t column = 0; column < arrays.size(); ++column) {
        const Cell& cell = rows_.cell(column);
        if (cell.labels != nullptr) {
          ReadStrings(column, arrays[column], first, {cell.codes + rows_.row(), count});
        } else if (cell.form == Cell::Form::kInteger) {
          ReadIntegers(column, arrays[column], first, count);
        } else {
          ReadNumbers(column, arrays[column], first, {cell.numbers + rows_.row(), count});
        }
      }
      rows_.Commit(count);
      first += count;
    }
  }

 private:
  void ReadStrings(size_t column, const ArrayLayout& layout, size_t first,
                   std::span<uint32_t> out) {
    const ArrayView array(layout, bytes_);
    const Cell& cell = rows_.cell(column);
    if (layout.storage.coded) {
      array.ReadCodes(first, out);
      return (*dictionaries_)[column].Recode(out, cell);
    }
    std::ranges::fill(out, kMissingCode);
    const bool padded = layout.storage.is_text() && cell.interns;
    array.ForEachText(first, out.size(), [&](size_t row, std::string_view text) {
      out[row - first] =
          padded && !text.empty() ? cell.labels->InternPadded(text) : cell.AddLabel(text);
    });
  }

  void ReadIntegers(size_t column, const ArrayLayout& layout, size_t first, size_t count) {
    const ArrayView array(layout, bytes_);
    const Cell& cell = rows_.cell(column);
    const size_t row = rows_.row();
    const Dictionary* dictionary = layout.storage.coded ? &(*dictionaries_)[column] : nullptr;
    if (dictionary != nullptr) {
      array.ReadCodes(first, std::span(codes_).first(count));
    } else if (layout.storage.fits_int64()) {
      return array.ReadInt64s(first, {cell.integers + row, count}, {cell.nulls + row, count});
    }
    for (size_t i = 0; i < count; ++i) {
      const ExactInteger integer =
          dictionary != nullptr ? dictionary->integer(codes_[i]) : array.IntegerAt(first + i);
      cell.SetInteger(row + i, integer);
      if (!integer.bad()) continue;
      const std::string text = dictionary != nullptr ? Json(dictionary->number(codes_[i])).Write()
                                                     : array.Spell(first + i);
      rejects_.BadValue(bytes_, column, text, integer.reason());
    }
  }

  void ReadNumbers(size_t column, const ArrayLayout& layout, size_t first, std::span<double> out) {
    const ArrayView array(layout, bytes_);
    bool integers = layout.storage.is_whole();
    if (layout.storage.coded) {
      const Dictionary& dictionary = (*dictionaries_)[column];
      array.ReadCodes(first, std::span(codes_).first(out.size()));
      for (size_t i = 0; i < out.size(); ++i) out[i] = dictionary.number(codes_[i]);
      integers = dictionary.has_integers();
    } else {
      array.ReadNumbers(first, out);
    }

    const ColumnSpec& spec = spec_.columns[column];
    if (spec.type != Type::kBool && !(spec.exact && integers)) return;
    for (size_t i = 0; i < out.size(); ++i) {
      const double number = out[i];
      const bool usable =
          spec.type == Type::kBool ? number == 0 || number == 1 : std::abs(number) < 0x1p53;
      if (usable || IsMissing(number)) continue;
      const std::string text = layout.storage.coded ? Json(number).Write() : array.Spell(first + i);
      rejects_.BadValue(bytes_, column, text,
                        spec.type == Type::kBool ? "not 1 or 0" : kUnsafeInteger);
      out[i] = kMissing;
    }
  }

  const DecodeSpec& spec_;
  RowBuilder& rows_;
  RejectLog& rejects_;
  Dictionaries own_dictionaries_;
  std::array<uint32_t, kBatchRows> codes_{};

  // Of the morsel being decoded.
  std::string_view bytes_;
  Dictionaries* dictionaries_ = nullptr;
};

}  // namespace

std::unique_ptr<Decoder> CreateFrameDecoder(const DecodeSpec& spec, RowBuilder& rows,
                                            RejectLog& rejects) {
  return std::make_unique<FrameDecoder>(spec, rows, rejects);
}

}  // namespace millrace
