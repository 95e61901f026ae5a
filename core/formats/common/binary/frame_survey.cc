#include "core/formats/common/binary/frame_survey.h"

#include <algorithm>
#include <array>

#include "absl/container/flat_hash_set.h"
#include "core/base/limits.h"
#include "core/formats/common/binary/array_cursor.h"
#include "core/formats/common/binary/field_reader.h"
#include "core/formats/common/decode_spec.h"
#include "core/formats/common/inference/survey.h"

namespace millrace {
namespace {

// The first values, however many missing ones come before.
void ObserveValues(ArrayCursor& cursor, size_t array, size_t rows, ColumnGuess& guess) {
  std::array<double, kBatchRows> numbers{};
  size_t seen = 0;
  // A fault is left for the decoder to tell.
  while (rows > 0 && seen < kInferenceFrameRows && cursor.Prepare(array).ok()) {
    ArrayPart& part = cursor.part(array);
    FieldReader reader(part.array, part.bytes, *part.dictionary);
    const size_t count = std::min({rows, part.rows_left(), reader.is_blank() ? rows : kBatchRows});
    const size_t first = std::exchange(part.first, part.first + count);
    rows -= count;
    if (reader.is_blank()) continue;
    if (IsString(part.array.field.type)) {
      reader.ForEachText(first, count, [&](size_t /*i*/, std::string_view text) {
        if (seen++ < kInferenceFrameRows) guess.ObserveLabel(text);
      });
      continue;
    }
    const FieldReader::Run run = reader.Numbers(first, count);
    run.array.ReadNumbers(run.first, std::span(numbers).first(count));
    for (const double number : std::span(numbers).first(count)) {
      if (!IsMissing(number) && seen++ < kInferenceFrameRows) guess.ObserveNumber(number);
    }
  }
}

}  // namespace

void FindFrameFields(const DecodeSpec& spec, const Morsel& morsel, Survey& survey) {
  survey.found.format = spec.format;
  const FrameNote note = FrameNote::Read(morsel.note);
  Dictionaries none;
  Dictionaries& dictionaries = morsel.dictionaries != nullptr ? *morsel.dictionaries : none;
  ArrayCursor cursor;
  cursor.Begin(*spec.format, morsel, note.arrays, dictionaries);
  absl::flat_hash_set<std::string> unreadable(survey.unreadable.begin(), survey.unreadable.end());
  for (const DescribedField& field : DescribedField::LoadAll(note.description.value_or(""))) {
    if (!field.holds) {
      if (unreadable.emplace(field.name).second) survey.unreadable.emplace_back(field.name);
      continue;
    }
    ColumnGuess& guess = survey.Field(field.name);
    const Storage& storage = field.holds->storage;
    guess.shape.scalar = true;
    if (storage.kind == Storage::Kind::kNull) continue;
    guess.State(field.holds->type, storage.is_whole(), storage.width);
    guess.stated_trait = field.holds->trait;
    if (field.array >= note.arrays.size()) continue;
    if (note.arrays[field.array].layout.dictionary_size <= dictionaries[field.array].size())
      ObserveValues(cursor, field.array, morsel.rows, guess);
  }
}

}  // namespace millrace
