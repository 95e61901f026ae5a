#include "core/formats/csv/csv_sniffer.h"

#include <algorithm>
#include <utility>

#include "core/base/limits.h"
#include "core/base/text/text.h"
#include "core/formats/common/value_text.h"

namespace millrace {

using Kind = CsvSniffer::Verdict::Kind;

CsvSniffer::CsvSniffer(const DecodeSpec& spec)
    : spec_(spec),
      delimiters_(spec.delimiter == kAuto ? std::string(kDelimiters)
                                          : std::string(1, spec.delimiter)),
      dialect_{.decimal = spec.decimal} {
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
    const CsvRecord::Outcome outcome = record.Read(input, delimiter, more_may_follow);
    if (outcome == CsvRecord::Outcome::kUnfinished) return Verdict{Kind::kWait};
    if (outcome == CsvRecord::Outcome::kMalformed) {
      failure = {Kind::kBad, record.text.size(), std::string(record.fault)};
      continue;
    }
    if (record.blank()) return Verdict{Kind::kBlank, record.text.size()};
    if (spec_.header != false) candidate.names = HeaderNames(record);
    if (!candidate.names.empty()) {
      for (const auto& field : FindFields(spec_.columns, candidate.names))
        candidate.columns_named += field.has_value();
    }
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
  if (best.record.filled > kMaxColumns)
    return LimitExceeded("the CSV has more fields than the limit of 4,096 columns");
  if (best.columns_named == spec_.columns.size()) {
    dialect_.delimiter = best.delimiter;
    dialect_.header = best.names;
    const auto later = std::span(best.record.fields).first(best.names.size()).subspan(1);
    dialect_.spaced = !later.empty() && std::ranges::all_of(later, [](const CsvField& field) {
      return !field.quoted && field.text.starts_with(' ');
    });
    return Verdict{Kind::kHeader, bytes};
  }
  if (ContinuesEarlierInput(candidates)) {
    dialect_ = earlier_;
    return Verdict{Kind::kData};
  }
  ++lines_judged_;
  if (spec_.header != true) return JudgeWithoutHeader(candidates, best);

  if (std::pair(best.columns_named, best.names.size()) >
      std::pair(nearest_named_, nearest_names_.size())) {
    nearest_named_ = best.columns_named;
    nearest_names_ = best.names;
  }
  if (lines_judged_ > kMaxTitleLines) return MissingColumn(nearest_names_);
  return Verdict{Kind::kTitle, bytes};
}

absl::StatusOr<CsvSniffer::Verdict> CsvSniffer::JudgeWithoutHeader(
    const std::vector<Candidate>& candidates, const Candidate& best) {
  // Most of a header, in another order: reading by position would mix columns up.
  if (best.columns_named > 1 && 2 * best.columns_named > spec_.columns.size()) {
    const std::vector<std::optional<size_t>> fields = FindFields(spec_.columns, best.names);
    for (size_t i = 0; i < fields.size(); ++i) {
      if (fields[i].value_or(i) != i) return MissingColumn(best.names);
    }
  }

  const size_t width = spec_.columns.size();
  std::vector<const Candidate*> fitting;
  size_t best_score = 0;
  for (const Candidate& candidate : candidates) {
    if (!candidate.record.HasWidth(width)) continue;
    const size_t score = Plausibility(candidate);
    if (score > best_score) fitting.clear();
    if (score >= best_score) fitting.push_back(&candidate);
    best_score = std::max(best_score, score);
  }
  // One column needs no delimiter, so any that is not in the line will do.
  if (fitting.size() == 1 || delimiters_.size() == 1 || (width == 1 && !fitting.empty())) {
    dialect_.delimiter = fitting.empty() ? best.delimiter : fitting.front()->delimiter;
    return Verdict{Kind::kData};
  }
  if (fitting.empty())
    return Verdict{Kind::kBad, best.record.text.size(), WrongWidth(best.record, width)};
  return Verdict{Kind::kBad, best.record.text.size(),
                 absl::StrCat("the delimiter could be ", Quoted({&fitting[0]->delimiter, 1}),
                              " or ", Quoted({&fitting[1]->delimiter, 1}), "; set 'delimiter'")};
}

bool CsvSniffer::ContinuesEarlierInput(const std::vector<Candidate>& candidates) const {
  const size_t width = earlier_.header.size();
  return width > 0 && std::ranges::any_of(candidates, [&](const Candidate& candidate) {
           return candidate.delimiter == earlier_.delimiter && candidate.record.HasWidth(width) &&
                  candidate.columns_named == 0 &&
                  (spec_.header != true ||
                   2 * candidate.record.filled > width);  // Not a padded title.
         });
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
    } else if (ReadValue(text, column, '.') || ReadValue(text, column, ',')) {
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
