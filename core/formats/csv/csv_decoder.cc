#include "core/formats/csv/csv_decoder.h"

#include <algorithm>
#include <array>

#include "absl/base/optimization.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "core/base/simd/byte_kernels.h"
#include "core/base/simd/byte_probe.h"
#include "core/base/text/number_text.h"
#include "core/base/text/plain_number.h"
#include "core/base/text/utf8.h"
#include "core/formats/common/lines/line_blocks.h"
#include "core/formats/common/value_text.h"
#include "core/formats/csv/csv_dialect.h"

namespace millrace {
namespace {

// Rules out, in one comparison, nearly all text that does not start with a given
// name in any case.
class TextStart {
 public:
  // Matches nothing.
  TextStart() = default;

  explicit TextStart(std::string_view name) {
    const auto plain = [](char c) { return absl::ascii_isascii(c) && c != '"'; };
    const size_t length = std::min<size_t>(std::ranges::find_if_not(name, plain) - name.begin(), 8);
    mask_ = length == 0 ? 0x80 : LowBytes(length) & 0xDFDFDFDFDFDFDFDF;
    bits_ = ShortWord(name.substr(0, 8)) & mask_;
  }

  bool MayMatch(const char* p) const { return (LoadWord(p) & mask_) == bits_; }
  bool MayStartWith(char c) const { return static_cast<uint8_t>((c & mask_) ^ bits_) == 0; }

 private:
  uint64_t mask_ = 0;
  uint64_t bits_ = 1;
};

// The usual quoted amount, such as 1,234.50 or 95, where the decimal mark is a point. Returns false
// to leave the text to ReadValue().
bool ReadUsualAmount(std::string_view text, double& out) {
  if (text.empty() || text.size() >= ByteProbe::kBytes || text[0] == '0') return false;
  uint32_t stops = ByteProbe(text.data()).NonDigits();
  size_t at = std::countr_zero(stops);
  if (at == 0 || at > 3) return false;
  uint64_t digits = DigitWord(text.data()).Value(at);
  size_t places = 0;
  while (at < text.size() && places == 0) {
    stops &= stops - 1;
    const size_t count = std::countr_zero(stops) - at - 1;
    if (text[at] == '.') places = count;
    if (places == 0 ? text[at] != ',' || count != 3 : places > 8) return false;
    digits = (digits * kIntegerPowers[count]) + DigitWord(&text[at] + 1).Value(count);
    at += count + 1;
  }
  out = static_cast<double>(digits) / kExactPowers[places];
  return at == text.size();
}

// The header gives the layout, so the quick path reads each field in place, as
// its column's type. It leaves anything unusual to the general path, which alone
// reports faults.
class CsvDecoder final : public Decoder {
 public:
  CsvDecoder(const DecodeSpec& spec, RowBuilder& rows, RejectLog& rejects)
      : spec_(spec), rows_(rows), rejects_(rejects), lines_(rows) {}

  void Decode(const Morsel& morsel) override {
    const std::string_view note = morsel.note;
    if (note_.empty() || note.substr(0, note.size() - 1) != note_) AdoptDialect(note);
    if (has_new_names_) rows_.NoteNovelty();
    const char* p = morsel.text.data();
    const char* const end = p + morsel.text.size();
    const char* invalid = (note.back() & CsvDialect::kIsUtf8) != 0 ? end : FindInvalidUtf8(p, end);
    lacks_line_end_ = (note.back() & CsvDialect::kLacksLineEnd) != 0;
    while (p < end) {
      if (!general_only_ && !shares_fields_) p = ReadPlainRecords(p, invalid, end);
      if (p == end) break;
      p = ReadAnyRecord({p, end}, invalid);
      if (invalid < p) invalid = FindInvalidUtf8(p, end);
    }
  }

 private:
  static constexpr size_t kMostNamesCompared = 64;

  using Form = Cell::Form;

  struct Field {
    Form form = Form::kOther;
    char mark = kAuto;
    char point = '.';      // What the quick path takes for the mark.
    Cell* cell = nullptr;  // Null if it is not wanted.
  };

  void AdoptDialect(std::string_view note) {
    note_ = note.substr(0, note.size() - 1);
    dialect_ = CsvDialect::FromNote(note);
    syntax_ = dialect_.syntax;
    fields_.assign(dialect_.fields.size(), {});
    field_of_column_ = FindFields(spec_.columns, dialect_.names);
    absent_.clear();
    shares_fields_ = false;
    for (size_t column = 0; column < field_of_column_.size(); ++column) {
      Cell& cell = rows_.cell(column);
      if (const std::optional<size_t> found = field_of_column_[column]) {
        shares_fields_ |= fields_[*found].cell != nullptr;
        fields_[*found] = ChooseField(cell, dialect_.fields[*found].mark);
      } else {
        absent_.push_back(&cell);
      }
    }
    has_new_names_ =
        spec_.openness == Openness::kGaining &&
        std::ranges::any_of(fields_, [](const Field& field) { return field.cell == nullptr; });
    header_start_ =
        dialect_.has_header ? TextStart(dialect_.names[dialect_.has_row_names]) : TextStart();
    for (size_t byte = 0; byte < starts_plain_text_.size(); ++byte) {
      const auto c = static_cast<char>(byte);
      starts_plain_text_[byte] = byte > '"' && c != syntax_.quote && c != '=' &&
                                 (!dialect_.has_directives || (c != '-' && c != '('));
      starts_plain_record_[byte] = !IsSpecialStart(c) && !header_start_.MayStartWith(c);
    }
  }

  Field ChooseField(Cell& cell, char mark) const {
    // A time has these in it, so one could run on into the next field.
    const bool runs_on = syntax_.delimiter == ' ' || syntax_.delimiter == ':';
    const bool known = mark == '.' || mark == ',';
    char point = known || cell.spec->decimal == kAuto ? mark : cell.spec->decimal;
    if (point == kAuto || point == kLikelyPoint) point = '.';
    if (point == syntax_.delimiter || point == kEitherMark) point = kNoPoint;
    return {cell.form == Form::kDate && runs_on ? Form::kOther : cell.form, mark, point, &cell};
  }

  bool IsSpecialStart(char c) const {
    return static_cast<uint8_t>(c) <= '#' || c == '`' || c == syntax_.delimiter ||
           c == kByteOrderMark[0] || c == syntax_.quote;
  }

  // Whether a record could be blank, a comment or a repeat of the header, going by its start.
  bool MayBeSpecial(const char* p) const {
    p += syntax_.IsQuote(*p);
    return (*p == '#' ? static_cast<uint8_t>(p[1]) <= '#' : IsSpecialStart(*p)) ||
           header_start_.MayMatch(p);
  }

  bool StartsPlainRecord(const char* p) const {
    return ABSL_PREDICT_TRUE(starts_plain_record_[static_cast<uint8_t>(*p)]) || !MayBeSpecial(p);
  }

  // Stops at the first record that it cannot read, or that reaches `invalid`.
  const char* ReadPlainRecords(const char* p, const char* invalid, const char* end) {
    const auto read_line = [&](const char* line, size_t row) {
      const char* line_end = ReadPlainRecord(line, row);
      return line_end == nullptr || line_end > invalid ? nullptr : SkipLineEnd(line_end, end);
    };
    return lines_.Read(p, invalid, [&](LineCursors cursors) { ReadBlock(cursors); }, read_line);
  }

  static bool LooksLikeIsoTime(const char* p) { return p[4] == '-' && p[7] == '-'; }

  // Gives the end of a field that has the form expected, or null.
  ABSL_ATTRIBUTE_ALWAYS_INLINE const char* ReadExpected(const char* p, const Field& field,
                                                        size_t row) const {
    Cell* const cell = field.cell;
    if (field.form == Form::kNumber) return ReadPlainNumber(p, field.point, cell->numbers[row]);
    if (field.form == Form::kDate)
      return LooksLikeIsoTime(p) ? cell->iso_times.Read(p, cell->numbers[row])
                                 : cell->SetPlainNumber(row, p, field.point);
    if (field.form == Form::kInteger) return cell->SetPlainInteger(row, p);
    if (!starts_plain_text_[static_cast<uint8_t>(*p)]) return nullptr;
    const char* stop = FindAnyOf(p, syntax_.delimiter, '\n', '\r');
    if (field.form != Form::kString || stop == p) return cell == nullptr ? stop : nullptr;
    cell->SetPaddedString(row, {p, stop});
    return stop;
  }

  // Gives the delimiter or line end that must follow it, or null.
  ABSL_ATTRIBUTE_ALWAYS_INLINE const char* ReadField(const char* p, const Field& field, size_t row,
                                                     bool is_in_turn) const {
    const auto ends_field = [&](const char* stop) {
      return stop != nullptr &&
             (&field == &fields_.back() ? IsLineEnd(*stop) : *stop == syntax_.delimiter);
    };
    const char* stop = ReadExpected(p, field, row);
    if (ABSL_PREDICT_TRUE(ends_field(stop))) return stop;
    stop = ReadOtherField(p, field, row, is_in_turn);
    return ends_field(stop) ? stop : nullptr;
  }

  // Returns the record's line end, or null.
  ABSL_ATTRIBUTE_NOINLINE const char* ReadPlainRecord(const char* p, size_t row) {
    if (!StartsPlainRecord(p)) return nullptr;
    for (const Cell* cell : absent_) cell->SetMissing(row);
    for (const Field& field : fields_) {
      p = ReadField(p, field, row, /*is_in_turn=*/true);
      if (p == nullptr) return nullptr;
      ++p;
    }
    return p - 1;
  }

  // The field as it is in a block's `first` line, with what ends it.
  UsualValue UsualValueOf(const Field& field, const char* first) const {
    using enum UsualValue::Kind;
    const bool is_quoted = syntax_.IsQuote(*first);
    UsualValue value{.kind = field.cell == nullptr ? kUnwantedText : kCell,
                     .cell = field.cell,
                     .point = field.point,
                     .starts_text = &starts_plain_text_};
    value.SetStops(syntax_.quote, is_quoted ? syntax_.quote : syntax_.delimiter);
    if (field.cell != nullptr && field.form == Form::kOther) return {};
    if (field.form == Form::kDate && LooksLikeIsoTime(first + is_quoted)) value.kind = kIsoTime;
    if (is_quoted) {
      value.AppendBefore({first, 1});
      value.AppendAfter(syntax_.quote);
    }
    const bool is_last = &field == &fields_.back();
    if (is_last && *FindAnyOf(first, '\n', '\r') == '\r') value.AppendAfter('\r');
    value.AppendAfter(is_last ? '\n' : syntax_.delimiter);
    return value;
  }

  void ReadBlock(LineCursors cursors) {
    const auto starts_plainly = [&](const LineCursor& each) { return StartsPlainRecord(each.p); };
    if (!std::ranges::all_of(cursors, starts_plainly)) {
      const size_t plain =
          LineBlocks::Partition(cursors, [&](const char* p) { return StartsPlainRecord(p); });
      lines_.SetAside(cursors.subspan(plain));
      cursors = cursors.first(plain);
    }
    for (const Field& field : fields_) {
      if (cursors.empty()) return;
      const auto read = [&](const char* p, size_t row) -> const char* {
        const char* stop = ReadField(p, field, row, /*is_in_turn=*/false);
        return stop == nullptr || (*stop == '\r' && stop[1] != '\n') ? nullptr : stop + 1;
      };
      cursors = lines_.Advance(cursors, UsualValueOf(field, cursors[0].p), read);
    }
    for (const Cell* cell : absent_) {
      for (const LineCursor& each : cursors) cell->SetMissing(each.row);
    }
  }

  // Any field that lies on one line and has no doubled quotes. Returns its end, or null. An
  // observer is shown only those whose turn it is.
  ABSL_ATTRIBUTE_NOINLINE const char* ReadOtherField(const char* p, const Field& field, size_t row,
                                                     bool is_in_turn) const {
    const bool quoted = syntax_.IsQuote(*p);
    p += quoted;
    const char* stop = FindAnyOf(p, quoted ? syntax_.quote : syntax_.delimiter, '\n', '\r');
    std::string_view text(p, stop);
    if (*p == '=') return nullptr;
    if (quoted) {
      if (*stop != syntax_.quote || text.size() > kMaxQuotedBytes) return nullptr;
      if (field.form == Form::kNumber && field.mark == '.' &&
          ReadUsualAmount(text, field.cell->numbers[row]))
        return stop + 1;
      if (field.form == Form::kString && !text.empty()) {
        field.cell->SetPaddedString(row, text);
        return stop + 1;
      }
    } else if (*p == ' ' || *p == '\t') {
      if (absl::StripLeadingAsciiWhitespace(text).starts_with(syntax_.quote)) return nullptr;
      text = Unspaced(text);
    }
    if (field.cell == nullptr) return stop + quoted;
    if (!is_in_turn && field.cell->observer != nullptr && !text.empty()) return nullptr;
    return Store(text, *field.cell, row, field.mark) ? stop + quoted : nullptr;
  }

  // Of a field with no quotes. Spaces on both sides are padding.
  std::string_view Unspaced(std::string_view text) const {
    if (text.starts_with(' ') && text.ends_with(' ')) return absl::StripAsciiWhitespace(text);
    return dialect_.spaced && text.starts_with(' ') ? absl::StripLeadingAsciiWhitespace(text)
                                                    : text;
  }

  bool Store(std::string_view text, const Cell& cell, size_t row, char mark) const {
    if (dialect_.has_directives && (text == "-" || text == "(empty)")) text = "";
    if (!text.empty()) return cell.SetText(row, text, mark);
    cell.SetMissing(row);
    return true;
  }

  // Returns the start of the next record.
  const char* ReadAnyRecord(std::string_view input, const char* invalid) {
    ++unfamiliar_records_;
    const bool whole = record_.Read(input, syntax_, false) == CsvRecord::Outcome::kWhole;
    const std::string_view text = record_.text;
    const char* next = text.data() + text.size();
    const bool fits = whole && record_.HasWidth(fields_.size());
    if (!whole || invalid < next) {
      rejects_.BadLine(text, whole ? kNotUtf8 : record_.fault);
    } else if (record_.blank()) {
      return next;
    } else if (RepeatsHeader() || (IsComment(text) && (!fits || LacksNumbers()))) {
      rejects_.SkippedLine();
    } else if (IsOtherHeader()) {
      rejects_.BadLine(text, kOtherHeader);
    } else if (fits) {
      StoreRecord();
    } else if (IsShortRow() && (!lacks_line_end_ || text.size() < input.size())) {
      rejects_.ShortRow();
      StoreRecord();
    } else {
      rejects_.BadLine(text, WrongWidth(record_, fields_.size()));
    }
    return next;
  }

  bool RepeatsHeader() const {
    if (!dialect_.has_header) return false;
    const auto names = std::span(dialect_.names).subspan(dialect_.has_row_names);
    if (record_.filled != names.size()) return false;
    const char* first = absl::StripLeadingAsciiWhitespace(record_.fields.front().text).data();
    if (names.front() != "column1" && *first != '#' && !header_start_.MayMatch(first)) return false;
    return std::ranges::equal(HeaderNames(record_), names, {}, ToLower, ToLower);
  }

  // As where files were joined that have their columns in another order, or more of them.
  bool IsOtherHeader() const {
    const std::span<const std::string> names = dialect_.names;
    const auto is_name = [&](const CsvField& field) {
      return std::ranges::any_of(names, [&](std::string_view name) {
        return absl::EqualsIgnoreCase(name, absl::StripAsciiWhitespace(field.text));
      });
    };
    if (!dialect_.has_header || names.size() > kMostNamesCompared ||
        2 * record_.filled <= names.size() || record_.filled > 2 * kMostNamesCompared)
      return false;
    const auto named = static_cast<size_t>(std::ranges::count_if(record_.fields, is_name));
    return named > 1 && 2 * named > names.size() && LacksNumbers();
  }

  bool LacksNumbers() const {
    return record_.CountTyped() == 0 &&
           std::ranges::any_of(dialect_.fields, &CsvDialect::Field::typed);
  }

  // Notes under a table are short too. They have words where it has numbers or dates, or are one
  // field of words where it has any.
  bool IsShortRow() const {
    if (record_.width >= fields_.size()) return false;
    if (record_.width == 1) return !LacksNumbers();
    for (size_t i = 0; i < record_.width; ++i) {
      if (dialect_.fields[i].typed && record_.fields[i].IsWord()) return false;
    }
    return true;
  }

  void StoreRecord() {
    for (size_t column = 0; column < field_of_column_.size(); ++column) {
      const size_t index = field_of_column_[column].value_or(SIZE_MAX);
      if (index >= record_.fields.size()) {
        rows_.cell(column).SetMissing(rows_.row());
        continue;
      }
      const CsvField& field = record_.fields[index];
      const std::string_view content = field.Content(scratch_);
      const std::string_view text = field.quoted ? content : Unspaced(content);
      if (Store(text, rows_.cell(column), rows_.row(), fields_[index].mark)) continue;
      rejects_.BadValue(record_.text, column, text,
                        WhyUnreadable(text, spec_.columns[column], fields_[index].mark));
    }
    rows_.Commit();
  }

  const DecodeSpec& spec_;
  RowBuilder& rows_;
  RejectLog& rejects_;
  LineBlocks lines_;

  std::string note_;
  CsvDialect dialect_;
  CsvSyntax syntax_;
  // What each byte is sure to be the start of. A plain text is neither quoted nor empty.
  std::array<bool, 256> starts_plain_text_{};
  std::array<bool, 256> starts_plain_record_{};
  std::vector<Field> fields_;
  std::vector<std::optional<size_t>> field_of_column_;
  std::vector<const Cell*> absent_;  // Of the columns that the input lacks.
  bool has_new_names_ = false;
  bool lacks_line_end_ = false;
  bool shares_fields_ = false;  // Two columns read one field.
  TextStart header_start_;

  CsvRecord record_;
  std::string scratch_;
};

}  // namespace

std::unique_ptr<Decoder> CreateCsvDecoder(const DecodeSpec& spec, RowBuilder& rows,
                                          RejectLog& rejects) {
  return std::make_unique<CsvDecoder>(spec, rows, rejects);
}

}  // namespace millrace
