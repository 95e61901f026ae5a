#include "core/formats/csv/csv_recognition.h"

#include <algorithm>
#include <array>
#include <span>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "core/base/limits.h"
#include "core/base/text/number_text.h"
#include "core/formats/csv/csv_directives.h"
#include "core/formats/csv/csv_layout.h"

namespace millrace {
namespace {

size_t CountWords(std::string_view text, bool lower_case_only) {
  size_t count = 0;
  for (const std::string_view word : absl::StrSplit(text, ' ', absl::SkipEmpty()))
    count += !lower_case_only || absl::ascii_islower(word[0]);
  return count;
}

bool HasClock(std::string_view text) {
  for (size_t i = 1; i + 2 < text.size(); ++i) {
    if (text[i] == ':' && IsDigit(text[i - 1]) && IsDigit(text[i + 1]) && IsDigit(text[i + 2]))
      return true;
  }
  return false;
}

// As in ERROR:app.db:failed.
bool StartsWithLevel(std::string_view text) {
  return std::ranges::any_of(std::array{"INFO:", "WARNING:", "ERROR:", "DEBUG:", "CRITICAL:"},
                             [&](std::string_view level) { return text.starts_with(level); });
}

// A log has a time or a level, and then words, before any delimiter.
bool IsLogLine(const CsvRecord& record, char delimiter) {
  constexpr size_t kLongestTime = 32;
  const CsvField& first = record.fields[0];
  if (first.quoted) return false;
  if (first.IsTyped()) {
    // As in 10:00:00,123 INFO, where the comma is the time's own.
    const std::string_view next = record.width > 1 ? record.fields[1].text : "";
    return delimiter == ',' && HasClock(first.text) && next.find_first_not_of("0123456789") == 3 &&
           (next[3] == ' ' || next[3] == ']');
  }
  const std::string_view text = first.text;
  if (CountWords(text, false) < 3) return text.starts_with('[') && HasClock(text);
  for (const std::string_view level : {"INFO", "WARN", "ERROR", "DEBUG", "level="}) {
    if (absl::StrContains(text, level)) return true;
  }
  return HasClock(text) && (text.size() > kLongestTime || absl::StrContains(text, '[') ||
                            absl::StrContains(text, ": ") || CountWords(text, true) > 1);
}

// In a sentence, a space follows each comma or semicolon.
bool IsProseLine(const CsvRecord& record) {
  constexpr size_t kWordsOfPhrase = 4;  // In lower case.
  constexpr size_t kWordsOfAddress = 10;
  const auto is_cell = [](const CsvField& field) {
    return !field.text.empty() && !field.text.starts_with(' ') && !IsDigit(field.text[0]);
  };
  return (!record.fields[0].quoted || record.width > 1) &&
         std::ranges::none_of(std::span(record.fields).subspan(1), is_cell) &&
         (CountWords(record.text, true) > kWordsOfPhrase ||
          CountWords(record.text, false) > kWordsOfAddress);
}

// Whether it has a header that prose would hardly have, given how many of its first records fit.
bool HasPlainHeader(const CsvLayout& layout, size_t fitting, size_t records) {
  if (!layout.has_header || records < 2) return false;
  const std::string_view header = layout.records[0].text;
  // A heading has a blank line under it, or more than one word.
  if (layout.width == 1) {
    return CountWords(header, false) == 1 &&
           header.data() + header.size() == layout.records[1].text.data();
  }
  if (!layout.records[0].fields[1].text.starts_with(' ')) return 2 * fitting >= records;
  return fitting == records && (layout.HasTypedField() || !IsProseLine(layout.records[0]));
}

}  // namespace

Format::Fit RecogniseCsv(std::string_view sample, FormatOptions& options) {
  constexpr size_t kLinesJudged = 200;
  if (HasFieldsDirective(sample) == true) return Format::Fit::kClear;
  if (sample.size() > kHeaderSearchBytes)
    sample = sample.substr(0, sample.find_first_of("\r\n", kHeaderSearchBytes) + 1);
  const DecodeSpec spec{.openness = Openness::kGaining,
                        .header = options.header,
                        .delimiter = options.delimiter,
                        .quote = options.quote,
                        .decimal = options.decimal};
  const CsvLayout layout = CsvLayout::Find(spec, sample, /*more_may_follow=*/false);
  if (layout.records.empty()) return Format::Fit::kPossible;

  const auto records =
      std::span(layout.records).first(std::min(layout.records.size(), kLinesJudged));
  size_t logged = 0;
  size_t fitting = 0;
  size_t bytes = 0;
  size_t prose_bytes = 0;
  const auto weigh = [&](const CsvRecord& record) {
    bytes += record.text.size();
    if (IsProseLine(record)) prose_bytes += record.text.size();
  };
  for (const CsvRecord& record : records) {
    logged += IsLogLine(record, layout.delimiter);
    fitting += record.HasWidth(layout.width);
    weigh(record);
  }
  const CsvRecord& first = records[0];
  const bool is_typed = layout.width > 1 && layout.HasTypedField();
  const bool is_even = fitting == records.size();
  const bool starts_log =
      StartsWithLevel(first.text) || (IsLogLine(first, layout.delimiter) && HasClock(first.text));
  const bool is_named = !starts_log && HasPlainHeader(layout, fitting, records.size());

  // A stack trace may outnumber the lines that it follows.
  if (!is_named && (starts_log || 2 * logged > records.size())) return Format::Fit::kNone;
  const bool is_regular = is_typed && is_even && (records.size() > 2 || !IsProseLine(first));
  if (!is_named && !is_regular) {
    // What was taken for a preamble may be most of the text.
    CsvRecord line;
    for (std::string_view rest(sample.data(), first.text.data()); !rest.empty();
         rest.remove_prefix(line.text.size())) {
      line.Read(rest, {layout.delimiter, '\0'}, false);
      if (!IsComment(line.text)) weigh(line);
    }
    if (2 * prose_bytes > bytes) return Format::Fit::kNone;
  }
  const bool is_table = layout.width > 1 ? is_typed || is_even : layout.HasTypedField();
  return is_table && layout.IsClear(spec) ? Format::Fit::kClear : Format::Fit::kPossible;
}

}  // namespace millrace
