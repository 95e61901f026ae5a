#include "core/formats/common/binary/frame_survey.h"

#include <algorithm>
#include <array>

#include "absl/container/flat_hash_set.h"
#include "core/base/limits.h"
#include "core/formats/common/binary/field_reader.h"
#include "core/formats/common/inference/survey.h"

namespace millrace {
namespace {

// The first values, however many missing ones come before.
void ObserveValues(const FrameArray& array, FieldReader& reader, ColumnGuess& guess) {
  const size_t rows = reader.is_blank() ? 0 : array.layout.rows;
  std::array<double, kBatchRows> numbers{};
  size_t seen = 0;
  for (size_t first = 0; first < rows && seen < kInferenceFrameRows; first += kBatchRows) {
    const size_t count = std::min<size_t>(rows - first, kBatchRows);
    if (IsString(array.field.type)) {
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

void SurveyFrame(const Morsel& morsel, Survey& survey) {
  const FrameNote note = FrameNote::Read(morsel.note);
  Dictionaries none;
  Dictionaries& dictionaries = morsel.dictionaries != nullptr ? *morsel.dictionaries : none;
  absl::flat_hash_set<std::string> unreadable(survey.unreadable.begin(), survey.unreadable.end());
  for (const DescribedField& field : DescribedField::LoadAll(note.description.value_or(""))) {
    if (!field.holds) {
      if (unreadable.emplace(field.name).second) survey.unreadable.emplace_back(field.name);
      continue;
    }
    ColumnGuess& guess = survey.Field(field.name);
    const Storage& storage = field.holds->storage;
    guess.State(field.holds->type, storage.is_whole(), storage.width);
    if (field.array >= note.arrays.size()) continue;
    const FrameArray& array = note.arrays[field.array];
    const Dictionary& dictionary = dictionaries[field.array];
    if (array.layout.dictionary_size > dictionary.size()) continue;
    FieldReader reader(array, morsel.text, dictionary);
    ObserveValues(array, reader, guess);
  }
}

}  // namespace millrace
