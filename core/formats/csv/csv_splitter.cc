#include "core/formats/csv/csv_splitter.h"

#include <algorithm>
#include <utility>

#include "core/base/simd/byte_kernels.h"
#include "core/formats/common/text_splitter.h"
#include "core/formats/common/value_text.h"
#include "core/formats/csv/csv_sniffer.h"

namespace millrace {
namespace {

using Outcome = CsvRecord::Outcome;

// An input passes through three stages: its header and delimiter are found, then
// its decimal mark, and from there on only quotes need looking at.
class CsvSplitter final : public TextSplitter {
 public:
  explicit CsvSplitter(const DecodeSpec& spec) : spec_(spec), sniffer_(spec) {}

  void Continue(const Splitter& earlier) override {
    const auto& before = static_cast<const CsvSplitter&>(earlier);
    dialect_ = before.dialect_;
    telling_lines_ = before.telling_lines_;
    sniffer_.Continue(dialect_);
  }

 private:
  enum class Stage : uint8_t { kDialect, kDecimal, kRecords };

  absl::Status Scan(size_t seen, Edge edge) override {
    if (abandoning_) {
      const size_t line_end = waiting().find_first_of("\r\n");
      abandoning_ = line_end == std::string_view::npos;
      Drop(abandoning_ ? waiting().size() : line_end + 1);
    }
    more_may_follow_ = edge == Edge::kMore || edge == Edge::kPause;
    if (!NoteArrivals(waiting().substr(seen), seen) && more_may_follow_ &&
        stage_ != Stage::kDecimal)
      return absl::OkStatus();

    if (stage_ == Stage::kDialect) MR_RETURN_IF_ERROR(FindDialect());
    if (stage_ == Stage::kDialect)
      return edge == Edge::kEnd ? sniffer_.CheckHeaderWasFound() : absl::OkStatus();
    if (stage_ == Stage::kDecimal && !FindDecimalMark() && edge == Edge::kMore)
      return absl::OkStatus();
    const size_t bytes = MeasureRecords();
    searched_bytes_ += bytes;
    held_bytes_ = 0;
    Take(Morsel::Kind::kRecords, bytes, note_);
    return absl::OkStatus();
  }

  void AbandonRecord() override {
    abandoning_ = true;
    line_bytes_ = held_bytes_ = 0;
    open_quote_.reset();
  }

  std::optional<std::string> Lead() const override {
    if (abandoning_) return std::nullopt;
    return stage_ == Stage::kDialect ? "" : telling_lines_;
  }

  // Returns whether the new bytes could have finished a record.
  bool NoteArrivals(std::string_view arrived, size_t offset) {
    const char* end = arrived.data() + arrived.size();
    if (open_quote_ && (FindByte(arrived.data(), end, '"') != end ||
                        waiting().size() - *open_quote_ > kMaxQuotedBytes)) {
      open_quote_.reset();
    }
    const char* last = FindLastEither(arrived.data(), end, '\n', '\r');
    if (last != nullptr) line_bytes_ = offset + (last + 1 - arrived.data());
    return last != nullptr && !open_quote_;
  }

  std::string_view lines() const { return waiting().substr(0, line_bytes_); }

  void Take(Morsel::Kind kind, size_t bytes, std::string note = "") {
    Emit(kind, bytes, std::move(note));
    line_bytes_ -= bytes;
  }

  absl::Status FindDialect() {
    using Kind = CsvSniffer::Verdict::Kind;
    while (stage_ == Stage::kDialect && !lines().empty()) {
      MR_ASSIGN_OR_RETURN(CsvSniffer::Verdict verdict, sniffer_.Judge(lines(), more_may_follow_));
      if (verdict.kind == Kind::kWait) break;
      if (verdict.kind == Kind::kHeader) telling_lines_ = lines().substr(0, verdict.bytes);
      if (verdict.kind == Kind::kData && sniffer_.dialect().header.empty()) {
        record_.Read(lines(), sniffer_.dialect().delimiter, more_may_follow_);
        telling_lines_ = record_.text;
      }
      if (verdict.kind == Kind::kBlank) {
        Drop(verdict.bytes);
        line_bytes_ -= verdict.bytes;
      } else {
        Take(verdict.kind == Kind::kBad ? Morsel::Kind::kBad : Morsel::Kind::kSkipped,
             verdict.bytes, std::move(verdict.reason));
      }
      if (verdict.kind == Kind::kHeader || verdict.kind == Kind::kData) AdoptDialect();
    }
    return absl::OkStatus();
  }

  void AdoptDialect() {
    dialect_ = sniffer_.dialect();
    note_ = dialect_.ToNote();
    const std::vector<std::optional<size_t>> fields = FindFields(spec_.columns, dialect_.header);
    for (size_t i = 0; i < fields.size(); ++i) {
      if (IsNumeric(spec_.columns[i].type)) number_fields_.push_back(fields[i].value_or(i));
    }
    stage_ =
        dialect_.decimal == kAuto && !number_fields_.empty() ? Stage::kDecimal : Stage::kRecords;
  }

  // Looks through the first kDecimalSearchBytes for a number that settles the
  // mark. Returns false if it has seen only ambiguous ones, which should wait.
  bool FindDecimalMark() {
    const size_t width = dialect_.header.empty() ? spec_.columns.size() : dialect_.header.size();
    while (dialect_.decimal == kAuto && searched_bytes_ + held_bytes_ < kDecimalSearchBytes) {
      const std::string_view rest = lines().substr(held_bytes_);
      const Outcome outcome = rest.empty()
                                  ? Outcome::kUnfinished
                                  : record_.Read(rest, dialect_.delimiter, more_may_follow_);
      if (outcome == Outcome::kUnfinished) return !in_doubt_;
      held_bytes_ += record_.text.size();
      if (outcome != Outcome::kWhole || !record_.HasWidth(width)) continue;
      for (const size_t field : number_fields_) {
        const DecimalClue clue = FindDecimalClue(record_.fields[field].text);
        // Except between semicolons, a point is taken at its word.
        const bool doubtful = clue.ambiguous && (clue.mark == ',' || dialect_.delimiter == ';');
        in_doubt_ |= doubtful;
        if (!doubtful && dialect_.decimal == kAuto) dialect_.decimal = clue.mark;
      }
      if (dialect_.decimal != kAuto) telling_lines_ += record_.text;
    }
    note_ = dialect_.ToNote();
    stage_ = Stage::kRecords;
    return true;
  }

  // The bytes of whole records. Lines without a quote are whole as they stand.
  size_t MeasureRecords() {
    const char* const begin = lines().data();
    const char* const end = begin + lines().size();
    open_quote_.reset();
    for (const char* p = begin; (p = StartOfLineWithQuote(p, end)) != end;
         p += record_.text.size()) {
      if (record_.Read({p, end}, dialect_.delimiter, more_may_follow_) != Outcome::kUnfinished)
        continue;
      // A quote in the part line after `end` is yet to be read, and may close it.
      if (waiting().find('"', line_bytes_) == std::string_view::npos)
        open_quote_ = record_.text.size();
      return p - begin;
    }
    return end - begin;
  }

  static const char* StartOfLineWithQuote(const char* p, const char* end) {
    const char* quote = FindByte(p, end, '"');
    if (quote == end) return end;
    const char* line_end = FindLastEither(p, quote, '\n', '\r');
    return line_end != nullptr ? line_end + 1 : p;
  }

  const DecodeSpec& spec_;
  Stage stage_ = Stage::kDialect;
  CsvSniffer sniffer_;
  CsvDialect dialect_;
  std::string note_;
  std::string telling_lines_;  // Those that settled the dialect.
  CsvRecord record_;
  bool more_may_follow_ = true;
  bool abandoning_ = false;

  // Offsets into waiting(): past its last line end, and of a quote with none after it.
  size_t line_bytes_ = 0;
  std::optional<size_t> open_quote_;

  std::vector<size_t> number_fields_;
  size_t searched_bytes_ = 0;  // Searched for a decimal mark, and gone.
  size_t held_bytes_ = 0;      // Searched, and still waiting.
  bool in_doubt_ = false;
};

}  // namespace

std::unique_ptr<Splitter> CreateCsvSplitter(const DecodeSpec& spec) {
  return std::make_unique<CsvSplitter>(spec);
}

}  // namespace millrace
