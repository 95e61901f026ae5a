#include "core/formats/csv/csv_totals.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_split.h"
#include "core/base/limits.h"
#include "core/base/text/number_text.h"
#include "core/base/text/text.h"
#include "core/base/text/utf8.h"
#include "core/formats/common/value_text.h"

namespace millrace {
namespace {

// What may follow a row of totals.
constexpr int kMostFooterNotes = 8;
constexpr size_t kMostFooterBytes = 16 * kKiB;

constexpr std::string_view kTotalWords =
    " total totals totale totaal totalt totaux totales sum summe summa suma soma somme gesamt "
    "gesamtsumme gesamtergebnis insgesamt overall razem celkem yhteensä toplam итого всего "
    "合计 总计 合計 総計 總計 합계 subtotal zwischensumme ";

// Of the figures that stand beside a total.
constexpr std::string_view kSummaryWords =
    " average avg mean median count min minimum max maximum vat tax gst discount shipping net "
    "gross balance mittelwert durchschnitt anzahl mwst ust saldo moyenne tva promedio iva btw ";

bool HasLabel(const CsvRecord& record, std::string_view words) {
  constexpr size_t kLongestLabel = 40;
  return std::ranges::any_of(record.fields, [&](const CsvField& field) {
    if (field.text.empty() || field.text.size() > kLongestLabel || IsDigit(field.text[0]))
      return false;
    if (field.text == "All") return words == kTotalWords;  // As pandas has it.
    const std::string label = ToLower(field.text);
    for (const std::string_view word : absl::StrSplit(label, absl::ByAnyChar(" :.*()"))) {
      if (IsAmong(word, words)) return true;
    }
    return false;
  });
}

// NaN unless it is a number.
double ReadAmount(std::string_view text, char mark) {
  return ReadValue(text, ColumnSpec(), mark).value_or(NAN);
}

}  // namespace

size_t CsvTotals::FindLabelledRow(std::string_view lines) {
  if (sums_.size() < 2) return lines.size();
  size_t end = lines.size();
  size_t found = lines.size();
  for (int notes = 0; notes <= kMostFooterNotes;) {
    const size_t last = lines.substr(0, end).find_last_not_of("\r\n");
    if (last == std::string_view::npos) break;
    end = StartOfLine(lines.data(), lines.data() + last) - lines.data();
    if (lines.size() - end > kMostFooterBytes) break;
    if (record_.Read(lines.substr(end), syntax_, false) != CsvRecord::Outcome::kWhole) break;
    if (record_.blank()) continue;
    if (record_.filled > 1 && std::ranges::any_of(record_.fields, &CsvField::IsTyped)) {
      const bool narrow = record_.filled == 2 && sums_.size() > 3 && record_.fields[0].IsWord();
      if (HasLabel(record_, kTotalWords)) {
        found = end;
      } else if (!narrow && !HasLabel(record_, kSummaryWords)) {
        break;
      }
    }
    ++notes;
  }
  return found;
}

void CsvTotals::Add(std::string_view records) {
  if (partial_) return;
  const std::string_view kept = records.substr(0, kSummedBytes - added_bytes_);
  partial_ = kept.size() < records.size();
  kept_.Append(kept.substr(0, kept.find_last_of("\r\n") + 1));
  added_bytes_ += kept.size();
}

void CsvTotals::AddUp() {
  for (std::string_view rest = kept_.view(); !rest.empty();
       rest.remove_prefix(record_.text.size())) {
    const CsvRecord::Outcome outcome = record_.Read(rest, syntax_, false);
    if (outcome != CsvRecord::Outcome::kWhole || record_.filled > sums_.size()) continue;
    for (size_t i = 0; i < std::min(record_.filled, record_.fields.size()); ++i) {
      const std::string_view text = record_.fields[i].text;
      if (SpellsMissing(text)) continue;
      Sum& sum = sums_[i];
      if (sum.numbers + sum.others == 0) sum.starts_typed = record_.fields[i].IsTyped();
      const bool has_mark = text.find_first_of(".,") != std::string_view::npos;
      const double with_point = ReadAmount(text, '.');
      const double with_comma = has_mark ? ReadAmount(text, ',') : with_point;
      ++(std::isnan(with_point) && std::isnan(with_comma) ? sum.others : sum.numbers);
      if (!std::isnan(with_point)) sum.with_point += with_point;
      if (!std::isnan(with_comma)) sum.with_comma += with_comma;
      sum.largest = std::fmax(sum.largest, std::fmin(std::abs(with_point), std::abs(with_comma)));
      sum.negatives += with_point < 0 || with_comma < 0;
      sum.has_fractions |= has_mark;
    }
  }
  kept_ = PaddedBuffer();
}

bool CsvTotals::Matches(const Sum& sum, double total, double expected) const {
  if (expected == 0) return false;
  if (partial_) {
    // The whole is at least its part, and larger than a row could well be.
    constexpr double kOutsize = 10;
    const bool one_sign = sum.negatives == 0 || sum.negatives == sum.numbers;
    return std::abs(total) > kOutsize * sum.largest && (!one_sign || total / expected >= 1);
  }
  // A spreadsheet adds what it holds, and shows less.
  const double rounding =
      sum.has_fractions != 0 ? std::min(0.005 * (sum.numbers + 1), std::abs(expected) / 1000) : 0;
  return std::abs(total - expected) <= rounding + (std::abs(expected) * 1e-12);
}

bool CsvTotals::IsTotal(std::string_view lines) {
  AddUp();
  record_.Read(lines, syntax_, false);
  size_t matches = 0;
  size_t misses = 0;
  size_t words = 0;
  bool unlike_rows = false;  // It lacks text that rows have, or has its label among numbers.
  for (size_t i = 0; i < std::min(sums_.size(), record_.fields.size()); ++i) {
    const Sum& sum = sums_[i];
    const CsvField& field = record_.fields[i];
    const double with_point = ReadAmount(field.text, '.');
    const double with_comma = ReadAmount(field.text, ',');
    const auto is_part = [&](double parts) {
      return Matches(sum, with_point, sum.with_point / parts) ||
             Matches(sum, with_comma, sum.with_comma / parts);
    };
    if (SpellsMissing(field.text)) {
      unlike_rows |= sum.others > sum.numbers;
    } else if (std::isnan(with_point) && std::isnan(with_comma)) {
      unlike_rows |= ++words == 1 && sum.starts_typed != 0;
    } else if (is_part(1)) {
      ++matches;
    } else if (partial_) {
      misses += sum.negatives == 0 && sum.with_point + sum.with_comma > 0;
    } else {
      // A zero or a mean shows nothing either way.
      const bool zero = with_point == 0 && std::abs(sum.with_point) < 1e-6;
      const bool mean = sum.numbers > 2 && is_part(sum.numbers);
      misses += !zero && !mean;
    }
  }
  unlike_rows &= words == 1;
  if (partial_) return matches > misses || (unlike_rows && matches == misses);
  return matches > misses || (unlike_rows && (matches > 0 || misses == 0));
}

void CsvTotals::Save(WireWriter& out) {
  AddUp();
  out.Put(added_bytes_);
  out.Put<uint8_t>(partial_);
  out.PutArray<Sum>(sums_);
}

void CsvTotals::Load(WireReader& in) {
  added_bytes_ = std::min<uint32_t>(in.Get<uint32_t>(), kSummedBytes);
  partial_ = in.Get<uint8_t>() != 0;
  sums_ = in.GetArray<Sum>(sums_.size());
}

}  // namespace millrace
