#include "core/formats/csv/csv_marks.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "core/base/limits.h"
#include "core/base/simd/byte_kernels.h"
#include "core/base/text/number_text.h"
#include "core/base/text/text.h"
#include "core/formats/common/value_text.h"

namespace millrace {

CsvMarks::CsvMarks(const DecodeSpec& spec, const CsvDialect& dialect)
    : syntax_(dialect.syntax),
      fields_(dialect.fields.size()),
      doubts_(fields_.size()),
      declared_(spec.openness == Openness::kDeclared),
      done_(spec.decimal != kAuto) {
  for (size_t i = 0; i < fields_.size(); ++i) {
    const char known = done_ ? spec.decimal : dialect.fields[i].mark;
    if (known == '.' || known == ',') fields_[i].mark = known;
    if (spec.openness == Openness::kGaining) fields_[i].use = Use::kPossible;
    if (!dialect.names.empty() && absl::StrContainsIgnoreCase(dialect.names[i], "version") &&
        !absl::StrContainsIgnoreCase(dialect.names[i], "conversion"))
      fields_[i].words = UINT32_MAX / 2;
  }
  const std::vector<std::optional<size_t>> found = FindFields(spec.columns, dialect.names);
  for (size_t i = 0; i < found.size(); ++i) {
    if (!found[i]) continue;
    const ColumnSpec& column = spec.columns[i];
    Field& field = fields_[found[i].value_or(0)];
    if (IsNumeric(column.type) && column.type != Type::kBool && column.pattern.empty()) {
      field.use = Use::kNumber;
      field.fallback = column.decimal;
    } else if (field.use != Use::kNumber) {
      field.use = declared_ ? Use::kText : Use::kPossible;
    }
  }
  done_ |= declared_ && std::ranges::count(fields_, Use::kNumber, &Field::use) == 0;
}

void CsvMarks::Search(std::string_view records) {
  // At first, lines with no mark help to show what each field holds.
  constexpr size_t kWhollySearchedBytes = 4 * kKiB;
  const char* p = records.data();
  const char* const end = p + records.size();
  while (p < end && !done_) {
    const char* line = examined_bytes_ < kWhollySearchedBytes ? p : FindLineWithMark(p, end);
    const bool whole =
        line != end && record_.Read({line, end}, syntax_, false) == CsvRecord::Outcome::kWhole;
    const size_t bytes = line != end ? record_.text.size() : 0;
    Hold(line - p + bytes);
    p = line + bytes;
    if (done_) break;
    examined_bytes_ += record_.text.substr(0, bytes).find_last_not_of("\r\n") + 1;
    if (whole && record_.filled <= fields_.size() && !IsComment(record_.text)) Examine();
    held_bytes_ = InDoubt() ? std::max(held_bytes_, bytes) : 0;
    const auto is_sought = [&](const Field& field) {
      return field.mark == kAuto && (field.use == Use::kNumber || !declared_);
    };
    done_ = held_bytes_ == 0 &&
            (examined_bytes_ >= kDecimalSearchBytes || std::ranges::none_of(fields_, is_sought));
  }
  if (!status_.ok()) held_bytes_ += end - p;
}

// A line with a quote must be read too, since its record may go on to the next.
const char* CsvMarks::FindLineWithMark(const char* p, const char* end) const {
  constexpr ptrdiff_t kStepBytes = 4096;
  for (const char* from = p; from < end;) {
    const char* const limit = from + std::min(kStepBytes, end - from);
    from = FindEither(from, limit, '.', syntax_.quote);
    if (syntax_.delimiter != ',') from = FindByte(std::max(p, limit - kStepBytes), from, ',');
    if (from != limit) return StartOfLine(p, from);
  }
  return end;
}

void CsvMarks::Examine() {
  const ColumnSpec number;
  for (size_t i = 0; i < std::min(record_.filled, fields_.size()); ++i) {
    Field& field = fields_[i];
    const std::string_view text = absl::StripAsciiWhitespace(record_.fields[i].text);
    if (field.use == Use::kText || SpellsMissing(text)) continue;
    const DecimalClue clue = FindDecimalClue(text);
    // 01.02 is likelier a day and a month.
    const bool padded = text.size() > 1 && text[0] == '0' && IsDigit(text[1]);
    const bool is_number = clue.mark != kAuto || ReadValue(text, number, kLikelyPoint);
    if (field.use == Use::kNumber || (is_number && !padded)) {
      ++field.numbers;
    } else {
      ++field.words;
    }
    field.wholes += is_number && clue.mark == kAuto && text != "0";
    changed_ |= field.shown && field.use != Use::kNumber;
    if (clue.mark == kAuto || field.mark != kAuto) continue;
    if (!clue.ambiguous) {
      field.mark = clue.mark;
      field.shown = changed_ = true;
      doubts_[i].clear();
    } else if (field.use != Use::kUnread &&
               (doubts_[i].empty() || absl::StrContains(text, ',') ||
                (text.ends_with('0') && !absl::StrContains(doubts_[i], ',')))) {
      doubts_[i] = text;
    }
  }
}

void CsvMarks::Hold(size_t bytes) {
  if (held_bytes_ == 0) return;
  held_bytes_ += bytes;
  if (held_bytes_ > kDecimalSearchBytes) Settle(held_bytes_ > kMaxDoubtfulBytes);
}

bool CsvMarks::InDoubt() const { return !std::ranges::all_of(doubts_, &std::string::empty); }

void CsvMarks::Settle(bool no_more) {
  if (held_bytes_ == 0 || done_) return;
  const char shared = SharedMark();
  const auto choose = [&](size_t i) {
    if (fields_[i].fallback != kAuto) return fields_[i].fallback;
    if (shared != kAuto) return shared;
    // Whatever writes decimals as 1.200 does not write 35.
    const bool may_group =
        absl::StrContains(doubts_[i], ',') || (doubts_[i].ends_with('0') && fields_[i].wholes > 0);
    const bool likely = UsualMark() == kLikelyPoint || (UsualMark() == kAuto && !may_group);
    return likely ? '.' : kAuto;
  };
  for (size_t i = 0; i < fields_.size(); ++i) {
    if (doubts_[i].empty() || choose(i) != kAuto || fields_[i].words > fields_[i].numbers) continue;
    if (!no_more) return;
    done_ = true;
    if (!declared_) continue;
    status_ = BadInput("the mark in ", Quoted(doubts_[i]),
                       " may be decimal or may separate thousands; set 'decimal' to '.' or ','");
    return;
  }
  for (size_t i = 0; i < fields_.size(); ++i) {
    if (!doubts_[i].empty()) fields_[i].mark = choose(i) != kAuto ? choose(i) : UsualMark();
    doubts_[i].clear();
  }
  held_bytes_ = 0;
  changed_ = true;
}

// That of the fields of numbers which have shown one, if they agree.
char CsvMarks::SharedMark() const {
  char shared = kAuto;
  for (const Field& field : fields_) {
    if (!field.shown || field.words > field.numbers / 10) continue;
    if (shared != kAuto && shared != field.mark) return kAuto;
    shared = field.mark;
  }
  return shared;
}

char CsvMarks::UsualMark() const {
  if (syntax_.delimiter == ',') return kLikelyPoint;
  return syntax_.delimiter == ';' ? kEitherMark : kAuto;
}

bool CsvMarks::WriteTo(CsvDialect& dialect) {
  if (!std::exchange(changed_, false)) return false;
  const char shared = SharedMark();
  for (size_t i = 0; i < fields_.size(); ++i) {
    const Field& field = fields_[i];
    const char other = shared != kAuto && field.fallback == kAuto ? shared : UsualMark();
    dialect.fields[i].mark = field.mark != kAuto ? field.mark : other;
  }
  return true;
}

void CsvMarks::Save(WireWriter& out) const {
  out.Put<uint8_t>(done_);
  out.Put<uint32_t>(held_bytes_ == 0 ? examined_bytes_ : 0);
  out.PutArray<Field>(fields_);
}

void CsvMarks::Load(WireReader& in) {
  done_ = in.Get<uint8_t>() != 0;
  examined_bytes_ = in.Get<uint32_t>();
  fields_ = in.GetArray<Field>(fields_.size());
}

}  // namespace millrace
