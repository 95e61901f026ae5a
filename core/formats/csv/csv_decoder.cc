#include "core/formats/csv/csv_decoder.h"

#include <algorithm>

#include "absl/base/optimization.h"
#include "absl/strings/ascii.h"
#include "core/base/simd/byte_kernels.h"
#include "core/base/simd/byte_probe.h"
#include "core/base/text/plain_number.h"
#include "core/base/text/utf8.h"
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

 private:
  uint64_t mask_ = 0;
  uint64_t bits_ = 1;
};

// The header gives the layout, so the quick path reads each field in place, as
// its column's type. It leaves anything unusual to the general path, which alone
// reports faults.
class CsvDecoder final : public Decoder {
 public:
  CsvDecoder(const DecodeSpec& spec, RowBuilder& rows, RejectLog& rejects)
      : spec_(spec), rows_(rows), rejects_(rejects) {}

  void Decode(const Morsel& morsel) override {
    if (morsel.note != note_) AdoptDialect(morsel.note);
    const char* p = morsel.text.data();
    const char* const end = p + morsel.text.size();
    const char* invalid = FindInvalidUtf8(p, end);
    while (p < end) {
      if (!general_only_ && !shares_fields_) p = ReadPlainRecords(p, invalid, end);
      if (p == end) break;
      p = ReadAnyRecord({p, end}, invalid);
      if (invalid < p) invalid = FindInvalidUtf8(p, end);
    }
  }

 private:
  // Never in UTF-8, so that the quick path takes whole numbers only.
  static constexpr char kNoPoint = '\xFF';

  using Form = Cell::Form;

  struct Field {
    Form form = Form::kOther;
    Cell* cell = nullptr;  // Null if it is not wanted.
  };

  void AdoptDialect(std::string_view note) {
    note_ = note;
    dialect_ = CsvDialect::FromNote(note);
    dialect_.decimal = EffectiveDecimal(dialect_.delimiter, dialect_.decimal);
    point_ = dialect_.decimal == kAuto ? '.' : dialect_.decimal;
    if (point_ == dialect_.delimiter || point_ == kEitherMark) point_ = kNoPoint;
    fields_.assign(dialect_.header.empty() ? spec_.columns.size() : dialect_.header.size(), {});
    field_of_column_.clear();
    shares_fields_ = false;
    for (const std::optional<size_t> found : FindFields(spec_.columns, dialect_.header)) {
      Cell& cell = rows_.cell(field_of_column_.size());
      Field& field = fields_[field_of_column_.emplace_back(found.value_or(0))];
      shares_fields_ |= field.cell != nullptr;
      field = {ChooseForm(cell), &cell};
    }
    header_start_ = dialect_.header.empty() ? TextStart() : TextStart(dialect_.header.front());
  }

  Form ChooseForm(const Cell& cell) const {
    // A time has these in it, so one could run on into the next field.
    const bool runs_on = dialect_.delimiter == ' ' || dialect_.delimiter == ':';
    return cell.form == Form::kDate && runs_on ? Form::kOther : cell.form;
  }

  // Whether a record could be blank or a repeat of the header, going by its start.
  bool MayBeSpecial(const char* p) const {
    p += *p == '"';
    return static_cast<uint8_t>(*p) <= '"' || *p == dialect_.delimiter || *p == kByteOrderMark[0] ||
           header_start_.MayMatch(p);
  }

  // Stops at the first record that it cannot read, or that reaches `invalid`.
  const char* ReadPlainRecords(const char* p, const char* invalid, const char* end) {
    while (p < end && !MayBeSpecial(p)) {
      const char* line_end = ReadPlainRecord(p, rows_.row());
      if (line_end == nullptr || line_end > invalid) break;
      rows_.Commit();
      p = SkipLineEnd(line_end, end);
    }
    return p;
  }

  // Returns the record's line end, or null.
  ABSL_ATTRIBUTE_ALWAYS_INLINE const char* ReadPlainRecord(const char* p, size_t row) {
    const char delimiter = dialect_.delimiter;
    const Field* const last = &fields_.back();
    for (const Field* field = fields_.data();; ++field) {
      Cell* const cell = field->cell;
      const char* stop = nullptr;
      if (field->form <= Form::kDate) {
        stop = field->form == Form::kDate && p[4] == '-' && p[7] == '-'
                   ? cell->iso_times.Read(p, cell->numbers[row])
                   : cell->SetPlainNumber(row, p, point_);
      } else if (static_cast<uint8_t>(*p) > '"') {
        stop = FindAnyOf(p, delimiter, '\n', '\r');
        if (field->form == Form::kString && stop != p) {
          cell->SetPaddedString(row, {p, stop});
        } else if (cell != nullptr) {
          stop = field->form == Form::kInteger ? cell->SetPlainInteger(row, p) : nullptr;
        }
      }
      const auto ends_field = [&] {
        return stop != nullptr && (field == last ? IsLineEnd(*stop) : *stop == delimiter);
      };
      if (ABSL_PREDICT_FALSE(!ends_field())) {
        stop = ReadOtherField(p, cell, row);
        if (!ends_field()) return nullptr;
      }
      if (field == last) return stop;
      p = stop + 1;
    }
  }

  // Any field that lies on one line and has no doubled quotes. Returns its end, or null.
  const char* ReadOtherField(const char* p, Cell* cell, size_t row) const {
    const bool quoted = *p == '"';
    const char* stop =
        quoted ? FindAnyOf(++p, '"', '\n', '\r') : FindAnyOf(p, dialect_.delimiter, '\n', '\r');
    const std::string_view text(p, stop);
    if (quoted ? *stop != '"' || text.size() > kMaxQuotedBytes
               : absl::StripLeadingAsciiWhitespace(text).starts_with('"'))
      return nullptr;
    return cell == nullptr || Store(quoted ? text : Unspaced(text), *cell, row) ? stop + quoted
                                                                                : nullptr;
  }

  std::string_view Unspaced(std::string_view text) const {
    return dialect_.spaced ? absl::StripLeadingAsciiWhitespace(text) : text;
  }

  bool Store(std::string_view text, const Cell& cell, size_t row) const {
    if (!text.empty()) return cell.SetText(row, text, dialect_.decimal);
    cell.SetMissing(row);
    return true;
  }

  // Returns the start of the next record.
  const char* ReadAnyRecord(std::string_view input, const char* invalid) {
    ++unfamiliar_records_;
    const bool whole = record_.Read(input, dialect_.delimiter, false) == CsvRecord::Outcome::kWhole;
    const std::string_view text = record_.text;
    const char* next = text.data() + text.size();
    if (!whole || invalid < next) {
      rejects_.BadLine(text, whole ? kNotUtf8 : record_.fault);
    } else if (record_.blank()) {
      return next;
    } else if (RepeatsHeader()) {
      rejects_.SkippedLine();
    } else if (!record_.HasWidth(fields_.size())) {
      rejects_.BadLine(text, WrongWidth(record_, fields_.size()));
    } else {
      StoreRecord();
    }
    return next;
  }

  bool RepeatsHeader() const {
    if (record_.filled != dialect_.header.size() || dialect_.header.empty()) return false;
    const char* first = absl::StripLeadingAsciiWhitespace(record_.fields.front().text).data();
    const bool unnamed = dialect_.header.front() == "column1";
    if (!unnamed && !header_start_.MayMatch(first)) return false;
    return std::ranges::equal(HeaderNames(record_), dialect_.header, {}, ToLower, ToLower);
  }

  void StoreRecord() {
    for (size_t column = 0; column < field_of_column_.size(); ++column) {
      const CsvField& field = record_.fields[field_of_column_[column]];
      const std::string_view text = field.quoted ? field.Content(scratch_) : Unspaced(field.text);
      if (Store(text, rows_.cell(column), rows_.row())) continue;
      rejects_.BadValue(record_.text, column, text, WhyUnreadable(text, spec_.columns[column]));
    }
    rows_.Commit();
  }

  const DecodeSpec& spec_;
  RowBuilder& rows_;
  RejectLog& rejects_;

  std::string note_;
  CsvDialect dialect_;
  char point_ = '.';
  std::vector<Field> fields_;
  std::vector<size_t> field_of_column_;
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
