#include "core/formats/csv/csv_sniffer.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "core/base/limits.h"
#include "core/base/text/text.h"
#include "core/formats/common/value_text.h"

namespace millrace {
namespace {

using Kind = CsvSniffer::Verdict::Kind;

// A header that is promised is not looked for past this many rows.
constexpr size_t kMostRowsBeforeHeader = 20;

// A preamble has labels, so no more than half of a line's fields are numbers or dates.
bool IsPlainlyData(const CsvRecord& record) {
  return record.filled > 1 && 2 * record.CountTyped() > record.filled;
}

bool ReadsAs(std::string_view text, const ColumnSpec& column) {
  return ReadValue(text, column, '.') || ReadValue(text, column, ',');
}

}  // namespace

CsvSniffer::CsvSniffer(const DecodeSpec& spec)
    : spec_(spec),
      delimiters_(spec.delimiter == kAuto ? std::string(kDelimiters)
                                          : std::string(1, spec.delimiter)),
      expects_titles_(spec.header != false) {
  // With a decimal comma, any other delimiter is the likelier.
  if (spec.decimal == ',') std::ranges::rotate(delimiters_, delimiters_.begin() + 1);
}

absl::StatusOr<CsvSniffer::Verdict> CsvSniffer::Judge(std::string_view input,
                                                      bool more_may_follow) {
  std::vector<Candidate> candidates;
  Verdict failure;
  for (const char delimiter : delimiters_) {
    Candidate candidate{delimiter};
    CsvRecord& record = candidate.record;
    const CsvRecord::Outcome outcome =
        record.Read(input, ChooseSyntax(spec_, delimiter, spec_.columns.size()), more_may_follow);
    if (outcome == CsvRecord::Outcome::kUnfinished) return Verdict{Kind::kWait};
    if (outcome == CsvRecord::Outcome::kMalformed) {
      failure = {Kind::kBad, record.text.size(), std::string(record.fault)};
      continue;
    }
    if (record.blank()) return Verdict{Kind::kBlank, record.text.size()};
    if (spec_.header != false) candidate.columns_named = CountNamed(spec_.columns, record);
    candidates.push_back(std::move(candidate));
  }
  if (candidates.empty()) return failure;
  if (const char declared = DeclaredDelimiter(input); declared != kAuto && lines_judged_ == 0) {
    if (spec_.delimiter == kAuto) delimiters_ = declared;
    return Verdict{Kind::kTitle, candidates.front().record.text.size()};
  }

  const Candidate& best = *std::ranges::max_element(candidates, {}, [](const Candidate& candidate) {
    return std::pair(candidate.columns_named, candidate.record.filled);
  });
  const size_t bytes = best.record.text.size();
  MR_RETURN_IF_ERROR(CheckFieldCount(best.record));
  if (best.columns_named == spec_.columns.size()) {
    dialect_ = CsvDialect::FromHeader(spec_, best.delimiter, best.record);
    return Verdict{Kind::kHeader, bytes};
  }
  ++lines_judged_;
  if (spec_.header != true) {
    if (spec_.header != false && IsComment(input)) return Verdict{Kind::kTitle, bytes};
    return JudgeWithoutHeader(candidates, best);
  }

  if (std::pair(best.columns_named, best.record.filled) >
      std::pair(nearest_named_, nearest_names_.size())) {
    nearest_named_ = best.columns_named;
    nearest_names_ = HeaderNames(best.record);
  }
  const bool is_row = IsPlainlyData(best.record) ||
                      (nearest_named_ > 0 && best.record.HasWidth(nearest_names_.size()));
  rows_passed_ = is_row ? rows_passed_ + 1 : 0;
  if (lines_judged_ > kMaxTitleLines || rows_passed_ > kMostRowsBeforeHeader)
    return MissingColumn(nearest_names_);
  return Verdict{Kind::kTitle, bytes};
}

absl::StatusOr<CsvSniffer::Verdict> CsvSniffer::JudgeWithoutHeader(
    const std::vector<Candidate>& candidates, const Candidate& best) {
  // Most of a header, in another order: reading by position would mix columns up.
  if (best.columns_named > 1 && 2 * best.columns_named > spec_.columns.size()) {
    const std::vector<std::string> names = HeaderNames(best.record);
    const std::vector<std::optional<size_t>> fields = FindFields(spec_.columns, names);
    for (size_t i = 0; i < fields.size(); ++i) {
      if (fields[i].value_or(i) != i) return MissingColumn(names);
    }
  }

  const size_t width = spec_.columns.size();
  const size_t bytes = best.record.text.size();
  std::vector<const Candidate*> fitting;
  size_t best_score = 0;
  for (const Candidate& candidate : candidates) {
    if (!candidate.record.HasWidth(width)) continue;
    const size_t score = Plausibility(candidate);
    if (score > best_score) fitting.clear();
    if (score >= best_score) fitting.push_back(&candidate);
    best_score = std::max(best_score, score);
  }
  const Candidate& chosen = fitting.empty() ? best : *fitting.front();
  const bool is_data = IsPlainlyData(chosen.record);
  if (expects_titles_ && !is_data && (fitting.empty() || !FitsAsData(chosen.record)))
    return Verdict{Kind::kUnsure, bytes};
  // One column needs no delimiter, so any that is not in the line will do.
  if (fitting.size() == 1 || (width == 1 && !fitting.empty()) ||
      (delimiters_.size() == 1 && !expects_titles_) ||
      (is_data && chosen.record.width < width && FitsAsData(chosen.record))) {
    dialect_ = CsvDialect::Create(spec_, chosen.delimiter, width);
    return Verdict{Kind::kData};
  }
  return Verdict{Kind::kBad, bytes,
                 fitting.empty() ? WrongWidth(best.record, width)
                                 : TwoDelimiters(fitting[0]->delimiter, fitting[1]->delimiter)};
}

// A title may be as wide as a row, but it is mostly empty, or has words for numbers and dates.
bool CsvSniffer::FitsAsData(const CsvRecord& record) const {
  size_t read = 0;
  size_t unread = 0;
  std::string scratch;
  for (size_t i = 0; i < std::min(record.fields.size(), spec_.columns.size()); ++i) {
    const std::string_view text = record.fields[i].Content(scratch);
    if (IsString(spec_.columns[i].type) || absl::StripAsciiWhitespace(text).empty()) continue;
    ++(ReadsAs(text, spec_.columns[i]) ? read : unread);
  }
  if (read + unread > 0) return read >= unread;
  return record.filled > 1 || spec_.columns.size() == 1;
}

// A value that reads as its type counts most. Text counts if no other delimiter is
// left in it, which tells "a;1,5" apart from "a;1" and 5.
size_t CsvSniffer::Plausibility(const Candidate& candidate) const {
  size_t score = 0;
  for (size_t i = 0; i < spec_.columns.size(); ++i) {
    const ColumnSpec& column = spec_.columns[i];
    const std::string_view text = candidate.record.fields[i].text;
    if (IsString(column.type)) {
      score += text.find_first_of(delimiters_) == std::string_view::npos;
    } else if (ReadsAs(text, column)) {
      score += spec_.columns.size();
    }
  }
  return score;
}

absl::Status CsvSniffer::CheckHeaderWasFound() const {
  return nearest_names_.empty() ? absl::OkStatus() : MissingColumn(nearest_names_);
}

absl::Status CsvSniffer::MissingColumn(const std::vector<std::string>& names) const {
  const std::vector<std::optional<size_t>> fields = FindFields(spec_.columns, names);
  std::vector<std::string> missing;
  for (size_t i = 0; i < fields.size(); ++i) {
    if (!fields[i]) missing.push_back(spec_.columns[i].heading);
  }
  return BadInput("the CSV header has no column ", QuotedList(missing), "; it has ",
                  QuotedList(names));
}

}  // namespace millrace
