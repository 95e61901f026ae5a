#include <algorithm>
#include <map>
#include <span>
#include <tuple>
#include <utility>

#include "core/base/text/number_text.h"
#include "core/base/text/text.h"
#include "core/formats/common/inference/inference.h"
#include "core/formats/common/value_text.h"
#include "core/formats/csv/csv_dialect.h"
#include "core/formats/csv/csv_format.h"

namespace millrace {
namespace {

constexpr size_t kRecordsToChooseDelimiter = 200;

// The first `most` records that are neither blank nor malformed.
std::vector<CsvRecord> ReadRecords(std::string_view text, char delimiter, size_t most) {
  std::vector<CsvRecord> records;
  for (CsvRecord record; !text.empty() && records.size() < most;
       text.remove_prefix(record.text.size())) {
    if (record.Read(text, {delimiter}, false) == CsvRecord::Outcome::kWhole && !record.blank())
      records.push_back(record);
  }
  return records;
}

// The commonest width, the greater on a tie, and how many records have it.
std::pair<size_t, size_t> UsualWidth(std::span<const CsvRecord> records) {
  std::map<size_t, size_t> counts;
  std::pair<size_t, size_t> best = {0, 0};
  for (const CsvRecord& record : records)
    best = std::max(best, {++counts[record.width], record.width});
  return {best.second, best.first};
}

bool IsTyped(const CsvField& field) {
  const Look look = LookOf(field.text, kAuto);
  return look != Look::kText && look != Look::kMissing;
}

// The delimiter that gives most records one width and, among those, leaves the
// fewest fields as plain text.
absl::StatusOr<char> ChooseDelimiter(std::string_view text, char decimal) {
  using Score = std::tuple<size_t, double, bool>;
  std::multimap<Score, char, std::greater<>> ranked;
  for (const char delimiter : kDelimiters) {
    const std::vector<CsvRecord> records = ReadRecords(text, delimiter, kRecordsToChooseDelimiter);
    const auto [width, count] = UsualWidth(records);
    // A comma that is the decimal mark delimits only if it does so in every line.
    if (width < 2 || (delimiter == decimal && count < records.size())) continue;
    double typed = 0;
    for (const CsvRecord& record : records) {
      typed += static_cast<double>(std::ranges::count_if(record.fields, IsTyped)) /
               static_cast<double>(record.width);
    }
    ranked.emplace(Score{count, typed, delimiter != decimal}, delimiter);
  }
  if (ranked.empty()) return decimal == ',' ? ';' : ',';
  const auto& [score, delimiter] = *ranked.begin();
  if (ranked.count(score) == 1) return delimiter;
  return BadInput("the delimiter could be ", Quoted({&delimiter, 1}), " or ",
                  Quoted({&std::next(ranked.begin())->second, 1}), "; set 'delimiter'");
}

// Whether a field of `first` is unlike all those under it, which are alike and not text.
bool StandsOverTypedColumn(const CsvRecord& first, std::span<const CsvRecord> rest) {
  for (size_t i = 0; i < first.fields.size() && !rest.empty(); ++i) {
    const Look look = LookOf(first.fields[i].text, kAuto);
    const auto differs = [&](const CsvRecord& record) {
      return i < record.fields.size() && IsTyped(record.fields[i]) &&
             LookOf(record.fields[i].text, kAuto) != look;
    };
    if ((look == Look::kText || look == Look::kBool) && std::ranges::all_of(rest, differs))
      return true;
  }
  return false;
}

// As in country,2022,2023.
bool NamesYears(const CsvRecord& record) {
  std::vector<double> years;
  for (const CsvField& field : record.fields) {
    if (IsTyped(field)) years.push_back(ParseNumber(field.text).value_or(0));
  }
  return years.size() > 1 && years.front() >= 1800 && years.back() <= 2200 &&
         std::ranges::adjacent_find(years, std::greater_equal()) == years.end();
}

bool LooksLikeHeader(const CsvRecord& first, std::span<const CsvRecord> rest) {
  return std::ranges::none_of(first.fields, IsTyped) || StandsOverTypedColumn(first, rest) ||
         NamesYears(first);
}

// The index of the header or first row. Records before it are titles.
size_t CountTitles(std::span<const CsvRecord> records) {
  const size_t width = UsualWidth(records).first;
  std::vector<size_t> fills;
  for (const CsvRecord& record : records) {
    if (record.width == width) fills.push_back(record.filled);
  }
  std::ranges::sort(fills);
  const size_t usual = fills[fills.size() * 3 / 4];
  const auto is_full = [&](const CsvRecord& record) { return record.filled >= usual; };
  const auto full = static_cast<size_t>(std::ranges::find_if(records, is_full) - records.begin());
  if (full == 0 || full > kMaxTitleLines) return 0;

  // A header that lacks one name must not be passed over in favour of a row.
  const CsvRecord& before = records[full - 1];
  const bool short_header = before.filled > 1 && before.filled + 1 == usual &&
                            std::ranges::none_of(before.fields, IsTyped) &&
                            !StandsOverTypedColumn(records[full], records.subspan(full + 1));
  return full - short_header;
}

// kAuto unless it is a comma, or a point that would otherwise be in doubt.
char ChooseDecimalMark(std::span<const CsvRecord> records, char delimiter) {
  int64_t commas_less_points = 0;
  for (const CsvRecord& record : records) {
    for (const CsvField& field : record.fields) {
      const DecimalClue clue = FindDecimalClue(field.text);
      if (!clue.ambiguous) commas_less_points += (clue.mark == ',') - (clue.mark == '.');
    }
  }
  if (commas_less_points > 0) return ',';
  return commas_less_points < 0 && delimiter == ';' ? '.' : kAuto;
}

}  // namespace

absl::Status InferCsvColumns(std::string_view text, bool cut, Inference& inference) {
  FormatOptions& options = inference.format;
  const char declared = DeclaredDelimiter(text);
  if (declared != kAuto) text.remove_prefix(text.find_first_of("\r\n"));
  if (options.delimiter == kAuto) options.delimiter = declared;
  if (options.delimiter == kAuto) {
    MR_ASSIGN_OR_RETURN(options.delimiter, ChooseDelimiter(text, options.decimal));
  }
  const std::vector<CsvRecord> records = ReadRecords(text, options.delimiter, SIZE_MAX);
  if (records.empty()) return absl::OkStatus();

  std::span<const CsvRecord> rows = std::span(records).subspan(CountTitles(records));
  const CsvRecord& first = rows.front();
  if (first.filled > kMaxColumns)
    return LimitExceeded("the CSV has more fields than the limit of 4,096 columns");
  if (!options.header) options.header = LooksLikeHeader(first, rows.subspan(1));
  std::vector<std::string> names;
  if (options.header == true) {
    names = HeaderNames(first);
    rows = rows.subspan(1);
  } else {
    for (size_t i = 0; i < std::min(UsualWidth(records).first, kMaxColumns); ++i)
      names.push_back(absl::StrCat("column", i + 1));
  }
  for (const std::string& name : names) inference.columns.emplace_back(name, name);
  if (options.decimal == kAuto) options.decimal = ChooseDecimalMark(rows, options.delimiter);
  const char decimal =
      options.decimal == kAuto && options.delimiter == ';' ? kEitherMark : options.decimal;

  std::string scratch;
  for (const CsvRecord& row : rows) {
    if (!row.HasWidth(names.size()) || (options.header == true && row.text == first.text)) continue;
    ++inference.records;
    for (size_t i = 0; i < names.size(); ++i) {
      const std::string_view value = row.fields[i].Content(scratch);
      // A number or date that the sample's end cuts short may look like text.
      const bool suspect =
          cut && &row == &records.back() && i + 1 == row.width && inference.records > 1;
      if (!suspect || LookOf(value, decimal) != Look::kText)
        inference.columns[i].Observe(value, decimal);
    }
  }
  return absl::OkStatus();
}

}  // namespace millrace
