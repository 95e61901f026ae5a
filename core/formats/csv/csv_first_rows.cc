#include "core/formats/csv/csv_first_rows.h"

#include <algorithm>
#include <span>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "core/base/limits.h"
#include "core/base/text/number_text.h"
#include "core/base/text/text.h"
#include "core/formats/common/value_text.h"

namespace millrace {
namespace {

constexpr size_t kRowsToShowNames = 3;

enum class UnitLook : uint8_t { kNothing, kDashes, kWord, kPossible, kUnit };

UnitLook LookAsUnit(const CsvField& field) {
  constexpr size_t kLongestUnit = 24;
  constexpr std::string_view kUnits =
      " kg mg lb lbs oz km cm mm nm um mi ft in ml gal ms us ns sec secs seconds min mins minutes "
      "hr hrs hours days years yr deg degc degf degrees celsius rad pa hpa kpa mpa bar mbar psi "
      "mmhg mv kv ma kw mw wh kwh mwh kj kcal hz khz mhz rpm db dbm ppm ppb mol mmol mph kph kmh "
      "knots kb mb gb bytes pct percent pcs count unit units usd eur gbp chf jpy cad aud meters "
      "metres volts m2 m3 utc yyyy dd hh ";
  std::string_view text = absl::StripAsciiWhitespace(field.text);
  if (!text.empty() && text.find_first_not_of("-:") == std::string_view::npos)
    return UnitLook::kDashes;
  if (SpellsMissing(text)) return UnitLook::kNothing;
  if (text.size() > kLongestUnit) return UnitLook::kWord;
  const bool bracketed = text.size() > 2 && (text[0] == '(' || text[0] == '[');
  if (bracketed) text = text.substr(1, text.size() - 2);
  const std::string_view first = text.substr(0, text.find_first_of("/-:^*."));
  if (IsAmong(absl::AsciiStrToLower(first), kUnits)) return UnitLook::kUnit;
  for (const std::string_view sign : {"%", "$", "€", "£", "¥", "°", "℃", "µ", "μ", "²", "³"}) {
    if (absl::StrContains(text, sign) && std::ranges::none_of(text, IsDigit))
      return UnitLook::kUnit;
  }
  const bool letter = first.size() == 1 && absl::StrContains("gmshltLKCFVAWNJ", first[0]);
  if (letter && (bracketed || text.substr(1).starts_with('/'))) return UnitLook::kUnit;
  return bracketed || (letter && text.size() == 1) ? UnitLook::kPossible : UnitLook::kWord;
}

// Whether the next row is worth waiting for. A field declared as text shows nothing.
bool MayBeUnits(const CsvRecord& row, const std::vector<bool>& is_text) {
  if (row.filled > is_text.size() || row.CountTyped() > 0) return false;
  for (size_t i = 0; i < row.filled; ++i) {
    const UnitLook look = LookAsUnit(row.fields[i]);
    if (!is_text[i] && look != UnitLook::kNothing && look != UnitLook::kWord) return true;
  }
  return false;
}

// As in 1,200 or 2,50 that has lost its quotes.
bool MaySplitNumber(const CsvRecord& row) {
  const auto halves = [](const CsvField& left, const CsvField& right) {
    return !left.quoted && !right.quoted && left.IsTyped() && right.IsTyped() &&
           IsDigit(left.text.back()) && IsDigit(right.text.front()) &&
           left.text.find_first_of(".:/") == std::string_view::npos;
  };
  return std::ranges::adjacent_find(row.fields, halves) != row.fields.end();
}

// Of rows that are each one field wider than the header, as a stray delimiter would also make them.
bool StartWithNames(std::span<const CsvRecord> rows, char delimiter) {
  bool counted = true;
  for (size_t i = 0; i < rows.size(); ++i) {
    const std::string_view name = rows[i].fields.front().text;
    if (name.empty() || (i > 0 && name == rows[i - 1].fields.front().text)) return false;
    counted &= name == absl::StrCat(i + 1);
  }
  const auto has_space = [](const CsvRecord& row) {
    return std::ranges::any_of(row.fields, [](CsvField f) { return f.text.starts_with(' '); });
  };
  return rows.size() > 1 &&
         (counted || delimiter == '\t' ||
          (std::ranges::none_of(rows, MaySplitNumber) && std::ranges::none_of(rows, has_space)));
}

}  // namespace

bool IsUnitsRow(const CsvRecord& row, const CsvRecord& next) {
  if (row.CountTyped() > 0 || next.CountTyped() == 0) return false;
  size_t units = 0;
  size_t dashes = 0;
  size_t words = 0;
  size_t unsure = 0;  // Numbers and dates that have no plain unit over them.
  bool labelled = false;
  for (size_t i = 0; i < std::min(row.fields.size(), next.fields.size()); ++i) {
    const UnitLook look = LookAsUnit(row.fields[i]);
    dashes += look == UnitLook::kDashes;
    if (next.fields[i].IsWord()) {
      labelled |= look == UnitLook::kWord || look == UnitLook::kPossible;
      continue;
    }
    units += look >= UnitLook::kPossible;
    words += look == UnitLook::kWord;
    unsure += look == UnitLook::kWord || look == UnitLook::kPossible;
  }
  // A row of data has its text, and at worst a word for a number.
  if (labelled) return words == 0 && (units > unsure || units > 1);
  return units > 0 ? units >= words : words == 0 && dashes > 0 && row.width > 1;
}

std::optional<size_t> ReadFirstRows(const DecodeSpec& spec, std::string_view lines, bool may_wait,
                                    CsvDialect& dialect) {
  std::vector<CsvRecord> rows;
  CsvRecord record;
  for (std::string_view rest = lines; !rest.empty() && rows.size() < kRowsToShowNames;
       rest.remove_prefix(record.text.size())) {
    const CsvRecord::Outcome outcome = record.Read(rest, dialect.syntax, may_wait);
    if (outcome == CsvRecord::Outcome::kMalformed) may_wait = false;
    if (outcome != CsvRecord::Outcome::kWhole) break;
    if (!record.blank() && !IsComment(record.text)) rows.push_back(record);
  }
  if (rows.empty()) return may_wait ? std::nullopt : std::optional<size_t>(0);

  const size_t width = dialect.fields.size();
  const auto is_wider = [&](const CsvRecord& row) { return row.HasWidth(width + 1); };
  const CsvRecord& first = rows.front();
  if (dialect.has_header && !dialect.has_spare_field && first.filled == width + 1 &&
      width < kMaxColumns) {
    const bool quoted = first.fields.front().quoted && dialect.quotes_names;
    const bool wider = std::ranges::all_of(rows, [&](const CsvRecord& row) {
      return is_wider(row) && (row.filled > width || row.width == first.width);
    });
    if (!quoted && wider && rows.size() < kRowsToShowNames && may_wait) return std::nullopt;
    if (quoted || (wider && StartWithNames(rows, dialect.syntax.delimiter))) dialect.AddRowNames();
  }

  std::vector<bool> is_text(dialect.fields.size());
  const std::vector<std::optional<size_t>> found = FindFields(spec.columns, dialect.names);
  for (size_t i = 0; i < found.size() && spec.openness == Openness::kDeclared; ++i) {
    const size_t field = found[i].value_or(0);
    is_text[field] = IsString(spec.columns[i].type);
    dialect.fields[field].typed |= !is_text[field] && spec.columns[i].type != Type::kBool;
  }
  bool has_units = dialect.has_header && MayBeUnits(first, is_text);
  if (has_units && rows.size() == 1 && may_wait) return std::nullopt;
  has_units = has_units && rows.size() > 1 && IsUnitsRow(first, rows[1]);
  const CsvRecord& data = rows[has_units];
  for (size_t i = 0; i < std::min(data.fields.size(), dialect.fields.size()); ++i)
    dialect.fields[i].typed |= !is_text[i] && data.fields[i].IsTyped();
  return has_units ? first.text.data() + first.text.size() - lines.data() : 0;
}

}  // namespace millrace
