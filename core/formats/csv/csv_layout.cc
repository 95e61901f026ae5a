#include "core/formats/csv/csv_layout.h"

#include <algorithm>
#include <span>
#include <tuple>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "core/base/limits.h"
#include "core/base/text/number_text.h"
#include "core/formats/csv/csv_first_rows.h"

namespace millrace {
namespace {

using Records = std::span<const CsvRecord>;

// A line is judged by this many under it.
constexpr size_t kRowsInView = 20;

Records InView(Records records) { return records.first(std::min(records.size(), kRowsInView)); }

template <typename Test>
bool MostOf(Records records, Test test) {
  return 2 * static_cast<size_t>(std::ranges::count_if(records, test)) > records.size();
}

// The commonest width, and the greater on a tie.
size_t CommonestWidth(Records records) {
  std::vector<size_t> counts(kMaxColumns + 1);
  std::pair<size_t, size_t> best = {0, 1};
  for (const CsvRecord& record : records) {
    const size_t width = std::min(record.width, kMaxColumns);
    best = std::max(best, {++counts[width], width});
  }
  return best.second;
}

bool IsTypedAt(const CsvRecord& record, size_t field) {
  return field < record.fields.size() && record.fields[field].IsTyped();
}

// Whether `rows` have numbers or dates in a field, from the first on, and at most a stray word.
bool IsTypedField(Records rows, size_t field) {
  size_t typed = 0;
  size_t words = 0;
  for (const CsvRecord& row : rows) {
    if (field >= row.fields.size() || IsComment(row.text)) continue;
    typed += row.fields[field].IsTyped();
    words += row.fields[field].IsWord();
    if (words > typed) return false;
  }
  return typed > 2 * words;
}

// The rows in view under the first of `records`, past any units.
Records RowsUnder(Records records) {
  const bool has_units = records.size() > 2 && IsUnitsRow(records[1], records[2]);
  return InView(records.subspan(1 + has_units));
}

// Whether the first of `records` has a word over a field of numbers or dates.
bool HeadsTypedField(Records records) {
  const Records rows = RowsUnder(records);
  for (size_t i = 0; i < records[0].fields.size(); ++i) {
    if (records[0].fields[i].IsWord() && IsTypedField(rows, i)) return true;
  }
  return false;
}

// As in country,2022,2023.
bool HasRisingYears(const CsvRecord& record) {
  size_t years = 0;
  double last = 0;
  for (const CsvField& field : record.fields) {
    if (!field.IsTyped()) continue;
    const double year = ParseNumber(field.text).value_or(0);
    if (year < 1800 || year > 2200 || year <= std::exchange(last, year)) return false;
    ++years;
  }
  return years > 1;
}

bool HasOnlyNames(const CsvRecord& record) {
  return record.filled > 0 &&
         (std::ranges::none_of(record.fields, &CsvField::IsTyped) || HasRisingYears(record));
}

size_t CountValues(const CsvRecord& record) {
  return std::ranges::count_if(record.fields, [](CsvField field) { return !field.text.empty(); });
}

// Whether `line` has a word of its own for every field, of which several are typed in `rows`.
bool NamesTypedFields(const CsvRecord& line, Records rows) {
  size_t typed = 0;
  for (size_t i = 0; i < std::min(line.filled, line.fields.size()); ++i) {
    if (!line.fields[i].IsWord() || (i > 0 && line.fields[i].text == line.fields[i - 1].text))
      return false;
    typed += IsTypedField(rows, i);
  }
  return typed > 1;
}

// Whether blank lines set a record off from the one before, as they do not from the one after.
bool IsSetOff(Records records, size_t i) {
  const auto follows_gap = [&](size_t at) {
    return records[at - 1].text.data() + records[at - 1].text.size() != records[at].text.data();
  };
  return follows_gap(i) && (i + 1 == records.size() || !follows_gap(i + 1));
}

// Whether the table starts at record `i`, so that those before it are a preamble.
bool StartsTable(Records records, size_t i) {
  const CsvRecord& old = records[0];
  const CsvRecord& line = records[i];
  const bool has_names = HasOnlyNames(line);
  if (!has_names && (old.filled > 1 || line.filled < 2)) return false;
  if (old.filled > 1 && absl::EqualsIgnoreCase(old.fields[0].text, line.fields[0].text) &&
      !line.fields[0].text.empty())
    return false;
  const Records rows = RowsUnder(records.subspan(i));
  const bool set_off = IsSetOff(records, i);
  if (rows.empty()) return old.filled == 1 && line.filled > 1 && set_off;
  if (i == 1 && old.filled > 1 && IsUnitsRow(line, records[2])) return false;
  const bool heads = has_names && HeadsTypedField(records.subspan(i));
  const Records between = InView(records.subspan(1, i - 1));
  const auto is_old_row = [&](const CsvRecord& row) {
    return row.width == old.width && 2 * CountValues(row) > old.filled && row.CountTyped() > 0;
  };
  const auto old_rows = std::ranges::count_if(between, is_old_row);
  if (CountValues(old) > 2 && old_rows > 1) return false;

  if (line.filled > old.filled &&
      MostOf(rows, [&](const CsvRecord& row) { return row.filled > old.filled; })) {
    if (heads || set_off) return true;
    // A header may lack one name, and a list may have commas in its items.
    const bool wider_by_one = i == 1 && old.filled > 1 && line.filled == old.filled + 1;
    const bool listed = old.width == 1 && line.width > 1 && line.fields[1].text.starts_with(' ');
    return !wider_by_one && !listed && (records.size() - i > i || i < 3);
  }
  // Names of groups have gaps between them.
  const size_t values = CountValues(old);
  if (has_names && old_rows == 0 && CountValues(line) > values &&
      (heads ? !old.fields[0].text.empty() || values + 1 < line.filled : 2 * values <= line.filled))
    return true;
  if (!heads) return false;
  if (i == 1 && line.filled >= old.filled && NamesTypedFields(line, rows)) return true;
  if (old.text.starts_with('#') && old.fields[0].text.size() > 1 && old_rows == 0) return true;
  if (line.filled > 1 && line.width < old.width && old_rows == 0 &&
      std::ranges::all_of(rows, [&](const CsvRecord& row) { return row.width == line.width; }))
    return true;

  // Labels and their values, over a table as wide: some field changes its kind.
  if (old.filled > 2 || line.filled < old.filled || i > kRowsInView) return false;
  const Records above = records.first(i).subspan(HasOnlyNames(old) && i > 1);
  const bool has_values = std::ranges::any_of(above, &CsvRecord::CountTyped);
  for (size_t field = 0; field < line.fields.size(); ++field) {
    const auto is_typed = [&](const CsvRecord& row) { return IsTypedAt(row, field); };
    if (IsTypedField(rows, field) &&
        (set_off ? !std::ranges::all_of(above, is_typed)
                 : has_values && std::ranges::none_of(above, is_typed)))
      return true;
  }
  return false;
}

std::vector<CsvRecord> ReadSample(std::string_view text, CsvSyntax syntax, bool more_may_follow) {
  std::vector<CsvRecord> records;
  for (CsvRecord record; !text.empty(); text.remove_prefix(record.text.size())) {
    const CsvRecord::Outcome outcome = record.Read(text, syntax, more_may_follow);
    if (outcome == CsvRecord::Outcome::kUnfinished) break;
    if (outcome == CsvRecord::Outcome::kWhole && !record.blank()) records.push_back(record);
  }
  return records;
}

// Moves `start` to a line that names more of `columns`, and returns how many it names.
size_t FindNamingLine(std::span<const ColumnSpec> columns, Records records, size_t& start) {
  const size_t guess = start;
  size_t most = CountNamed(columns, records[guess]);
  for (size_t i = 0; i < std::min(records.size(), kMaxTitleLines + 1) && most < columns.size();
       ++i) {
    const CsvRecord& line = records[i];
    if (line.filled > kMaxColumns) continue;
    // An empty field would pass for a name such as column2.
    const size_t named = CountValues(line) < line.filled && i > guess && !HasOnlyNames(line)
                             ? 0
                             : CountNamed(columns, line);
    if (named <= most) continue;
    const Records rows = RowsUnder(records.subspan(i));
    const size_t room = line.filled + (line.filled > 1);
    if (MostOf(rows, [&](const CsvRecord& row) { return row.filled > room; })) continue;
    // One name alone may be just a value of some row.
    const auto stands_out = [&] {
      return HasOnlyNames(line) && (!HasOnlyNames(records[guess]) || IsSetOff(records, i) ||
                                    HeadsTypedField(records.subspan(i)));
    };
    if (named == 1 && i > guess && line.filled <= records[guess].filled && !stands_out()) continue;
    most = named;
    start = i;
  }
  return most;
}

// As NumPy writes it: the last comment has a one-word name for each field.
bool IsCommentedHeader(const CsvRecord& comment, const CsvRecord& row) {
  return comment.text.starts_with("# ") && comment.filled == row.filled && row.filled > 1 &&
         std::ranges::none_of(HeaderNames(comment),
                              [](const std::string& name) { return absl::StrContains(name, ' '); });
}

CsvLayout ReadLayout(const DecodeSpec& spec, std::string_view sample, bool more_may_follow,
                     char delimiter) {
  CsvSyntax syntax = ChooseSyntax(spec, delimiter);
  if (syntax.plain_width != 0)
    syntax = ChooseSyntax(spec, '\t', CommonestWidth(ReadSample(sample, {'\t', '\0'}, false)));
  CsvLayout layout{.delimiter = delimiter, .records = ReadSample(sample, syntax, more_may_follow)};
  const Records all = layout.records;
  const auto is_comment = [](const CsvRecord& record) { return IsComment(record.text); };
  const size_t comments = std::ranges::find_if_not(all, is_comment) - all.begin();
  if (comments == all.size()) return {.delimiter = delimiter};

  size_t start = comments;
  for (size_t i = start + 1; i < std::min(all.size(), kMaxTitleLines + 1); ++i) {
    if (!is_comment(all[i]) && StartsTable(all.subspan(start), i - start)) start = i;
  }
  layout.has_header = spec.header != false && all[start].filled > 0 &&
                      (HasOnlyNames(all[start]) || HeadsTypedField(all.subspan(start)));
  if (spec.header != false) {
    if (!layout.has_header && start == comments && start > 0 &&
        IsCommentedHeader(all[start - 1], all[start])) {
      layout.has_header = true;
      --start;
    }
    layout.named = FindNamingLine(spec.columns, all, start);
    layout.has_header |= (layout.named > 0 || spec.header == true) && all[start].filled > 0;
  }
  layout.width = layout.has_header ? all[start].filled : CommonestWidth(all.subspan(start));
  if (!layout.has_header) {
    // Numbers with commas in them, under one name.
    const auto is_number = [](const CsvRecord& row) {
      return CsvField{absl::StripAsciiWhitespace(row.text)}.IsTyped();
    };
    if (start > comments && all[start - 1].width == 1 && spec.delimiter == kAuto &&
        std::ranges::all_of(InView(all.subspan(start)), is_number))
      return {.delimiter = delimiter};
    while (start > comments && all[start - 1].CountTyped() > 0) --start;
  }
  layout.records.erase(layout.records.begin(),
                       layout.records.begin() + static_cast<ptrdiff_t>(start));
  return layout;
}

// The best has the names asked for, then most lines that fit, and then fewest fields of plain text.
auto RankLayout(const CsvLayout& layout, char decimal) {
  int fit = 0;
  size_t exact = 0;
  for (const CsvRecord& record : layout.records) {
    if (IsComment(record.text)) continue;
    const bool fits = record.filled <= layout.width + (layout.has_header && layout.width > 1) &&
                      (record.width > 1 || layout.width == 1);
    fit += fits ? 1 : -3;
    exact += record.HasWidth(layout.width);
  }
  double typed = 0;
  for (const CsvRecord& record : InView(layout.records))
    typed += static_cast<double>(record.CountTyped()) / static_cast<double>(record.width);
  // A comma that is the decimal mark delimits only if it does so in every line.
  const bool is_table =
      layout.width > 1 &&
      (layout.delimiter == decimal
           ? exact == layout.records.size()
           : layout.records.size() == 1 || layout.named > 0 ||
                 std::ranges::any_of(std::span(layout.records).subspan(1),
                                     [](const CsvRecord& row) { return row.width > 1; }));
  return std::tuple(!layout.records.empty(), layout.named, is_table, fit, exact, typed,
                    layout.delimiter != decimal);
}

}  // namespace

CsvLayout CsvLayout::Find(const DecodeSpec& spec, std::string_view sample, bool more_may_follow) {
  char given = spec.delimiter;
  if (const char declared = DeclaredDelimiter(sample); declared != kAuto) {
    sample.remove_prefix(sample.find_first_of("\r\n"));
    if (given == kAuto) given = declared;
  }
  if (given != kAuto) return ReadLayout(spec, sample, more_may_follow, given);

  CsvLayout best;
  auto best_rank = RankLayout(best, ',');
  bool tried_absent = false;  // All that the sample lacks read it alike.
  for (const char delimiter : kDelimiters) {
    if (!absl::StrContains(sample, delimiter) && delimiter != spec.decimal &&
        std::exchange(tried_absent, true))
      continue;
    CsvLayout layout = ReadLayout(spec, sample, more_may_follow, delimiter);
    const auto rank = RankLayout(layout, spec.decimal);
    if (rank == best_rank && layout.width > 1) best.rival = delimiter;
    if (rank <= best_rank) continue;
    best = std::move(layout);
    best_rank = rank;
  }
  return best;
}

bool CsvLayout::HasTypedField() const {
  if (records.empty()) return false;
  const Records rows = has_header ? RowsUnder(records) : InView(records);
  for (size_t i = 0; i < std::min(width + has_header, kMaxColumns); ++i) {
    if (IsTypedField(rows, i)) return true;
  }
  return false;
}

bool CsvLayout::IsClear(const DecodeSpec& spec) const {
  if (records.size() <= has_header || rival != kAuto) return false;
  if (named == spec.columns.size() && named > 0 && (width > 1 || records[1].width == 1))
    return true;
  const size_t rows = records.size() - has_header;
  if (rows >= kRowsInView && (width > 1 || spec.columns.empty() || HasTypedField())) return true;
  if (records.back().width < width && records.back().CountTyped() == 0) return false;
  if (named > 0) return true;
  // Titles and labelled values look like a narrow table.
  const bool narrow = CountValues(records[0]) < 3;
  if (!has_header) return rows >= 3 || !narrow || records[0].fields[0].IsTyped();
  if (narrow && !spec.columns.empty()) return false;
  return HasTypedField() || rows >= (width > 1 ? 2U : 4U);
}

}  // namespace millrace
