#include "core/formats/common/inference/column_guess.h"

#include <algorithm>

#include "core/base/hash.h"
#include "core/base/limits.h"
#include "core/base/text/number_text.h"

namespace millrace {
namespace {

void CountSigns(Signs signs, ColumnGuess& guess) {
  guess.signs |= signs;
  if (signs == sign::kBlank) return;
  ++guess.values;
  guess.numbers += (signs & sign::kDigits) != 0;
  guess.dates += (signs & sign::kAnyDate) != 0;
  guess.bools += (signs & sign::kBool) != 0;
  if ((signs & sign::kZero) == 0 && guess.first.size() < kFirstValues) guess.first.push_back(signs);
}

// The files of one input may state different types. The result has the values of both.
void MergeStated(const ColumnGuess& later, ColumnGuess& guess) {
  if (!later.stated || (guess.stated && later.values == 0)) return;
  if (!guess.stated || guess.values == 0) {
    std::tie(guess.stated, guess.stated_trait, guess.stated_whole, guess.stated_long) =
        std::tie(later.stated, later.stated_trait, later.stated_whole, later.stated_long);
    return;
  }
  guess.stated_whole &= later.stated_whole;
  guess.stated_long = guess.stated_whole && (guess.stated_long || later.stated_long);
  const auto both = [&](auto is) { return is(*guess.stated) && is(*later.stated); };
  if (guess.stated == later.stated || both(IsString)) return;
  const bool are_numbers = both([](Type type) { return type == Type::kNumber || IsInteger(type); });
  const Type widest = both(IsInteger) ? Type::kHugeInt : Type::kNumber;
  guess.stated = are_numbers ? widest : Type::kCategory;
}

}  // namespace

void ColumnGuess::Observe(std::string_view text, char decimal) {
  const Signs found = SignsOf(text, decimal);
  CountSigns(found, *this);
  if ((found & sign::kDayAndMonth) != 0 && day_and_month.empty()) day_and_month = text;
  if (found == sign::kBlank) return;
  lengths |= uint32_t{1} << std::min<size_t>(text.size(), 31);
  if (!text_hashes.insert(HashText(text)).second) return;
  ++distinct;
  if ((found & sign::kPast53Bits) != 0) return;
  if (const std::optional<double> number = ParseNumber(text))
    respells |= !number_hashes.insert(HashNumber(*number)).second;
}

void ColumnGuess::State(Type type, bool whole, size_t width) {
  stated = type;
  stated_whole = whole && type == Type::kNumber;
  stated_long = stated_whole && width >= sizeof(int64_t);
}

void ColumnGuess::ObserveNumber(double number) {
  if (!IsMissing(number)) CountSigns(SignsOf(number, stated_whole), *this);
}

void ColumnGuess::ObserveLabel(std::string_view text) {
  CountSigns(sign::kText, *this);
  distinct += text_hashes.insert(HashText(text)).second;
}

void ColumnGuess::Append(const ColumnGuess& later) {
  if (!shape.scalar) shape.quoted = later.shape.quoted;
  shape.scalar |= later.shape.scalar;
  shape.list |= later.shape.list;
  is_field |= later.is_field;
  MergeStated(later, *this);
  signs |= later.signs;
  first.insert(first.end(), later.first.begin(), later.first.end());
  first.resize(std::min(first.size(), kFirstValues));
  if (day_and_month.empty()) day_and_month = later.day_and_month;
  lengths |= later.lengths;
  values += later.values;
  numbers += later.numbers;
  dates += later.dates;
  bools += later.bools;
  distinct += later.distinct;
  respells |= later.respells;
}

size_t ColumnGuess::CountFirst(Signs any) const {
  return std::ranges::count_if(first, [&](Signs each) { return (each & any) != 0; });
}

}  // namespace millrace
