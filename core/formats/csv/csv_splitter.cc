#include "core/formats/csv/csv_splitter.h"

#include <algorithm>
#include <deque>
#include <utility>

#include "absl/strings/match.h"
#include "core/base/simd/byte_kernels.h"
#include "core/base/text/text.h"
#include "core/formats/common/text_splitter.h"
#include "core/formats/csv/csv_directives.h"
#include "core/formats/csv/csv_first_rows.h"
#include "core/formats/csv/csv_layout.h"
#include "core/formats/csv/csv_marks.h"
#include "core/formats/csv/csv_sniffer.h"
#include "core/formats/csv/csv_totals.h"

namespace millrace {
namespace {

using Outcome = CsvRecord::Outcome;

// The lines from which a layout is found: the longest preamble, and some rows.
constexpr size_t kSampleLines = kMaxTitleLines + 50;
constexpr size_t kFewestSampleLines = 4;

// An input passes through three stages: its header and delimiter are found, then its first rows are
// looked at, and from there on only quotes need to be. Rows are still held while a decimal mark is
// in doubt, and so is a row of totals until it proves to be the last. A log whose directives name
// its fields needs none of that, and has a stage to itself.
class CsvSplitter final : public TextSplitter {
 public:
  explicit CsvSplitter(const DecodeSpec& spec) : spec_(spec.WithoutProvenance()), sniffer_(spec_) {}

  void Continue(const Splitter& earlier) override {
    const auto& before = static_cast<const CsvSplitter&>(earlier);
    if (!before.dialect_.names.empty()) dialect_ = before.dialect_;
  }

  bool StartsAnew(std::string_view message) override {
    if (stage_ == Stage::kHeader || stage_ == Stage::kDirected || spec_.header == false ||
        record_.Read(message, dialect_.syntax, false) != Outcome::kWhole ||
        record_.CountTyped() > 0)
      return false;
    const std::vector<std::string> names = HeaderNames(record_);
    const auto is_known = [&](const std::string& name) {
      return std::ranges::count(dialect_.names, FoldName(name), FoldName) > 0;
    };
    const size_t known = std::max<size_t>(std::ranges::count_if(names, is_known),
                                          CountNamed(spec_.columns, record_));
    return known >= 2 && names != dialect_.names;
  }

 private:
  enum class Stage : uint8_t { kHeader, kFirstRows, kRecords, kDirected };

  absl::Status Scan(size_t seen, Edge edge) override {
    if (abandoning_) {
      const size_t line_end = waiting().find_first_of("\r\n");
      abandoning_ = line_end == std::string_view::npos;
      Drop(abandoning_ ? waiting().size() : line_end + 1);
    }
    // Nobody waits on a file's rows, so its pauses need decide nothing.
    edge_ = edge == Edge::kPause && origin() == Origin::kFile ? Edge::kMore : edge;
    more_may_follow_ = edge == Edge::kMore || edge == Edge::kPause;

    const size_t old_lines = line_bytes_;
    const bool has_news = NoteArrivals(waiting().substr(seen), seen);
    // Nothing may wait in front of a record that is too long, or it would be dropped with it.
    const bool overflows = waiting().size() > kMaxRecordBytes && line_bytes_ < kMaxRecordBytes / 2;
    may_hold_ = edge != Edge::kEnd && edge != Edge::kCut && !overflows;
    if (edge == Edge::kEnd) NoteEnd();
    CheckEncoding(std::min(old_lines, line_bytes_));
    if (origin() == Origin::kFile || (edge == Edge::kEnd && !gave_rows_))
      MR_RETURN_IF_ERROR(encoding_fault_);
    if (!has_news && may_hold_ && edge_ == Edge::kMore) return absl::OkStatus();

    const absl::Status status = Advance(has_news);
    if (edge == Edge::kEnd && status.ok()) Drop(waiting().size());
    return (edge == Edge::kEnd || !status.ok()) && !encoding_fault_.ok() ? encoding_fault_ : status;
  }

  absl::Status Advance(bool has_news) {
    if (stage_ == Stage::kHeader && taken_ == 0 && spec_.header != false) {
      const std::optional<bool> is_directed = HasFieldsDirective(lines());
      if (!is_directed && may_hold_ && !lines().empty()) return absl::OkStatus();
      if (is_directed == true || (dialect_.has_directives && !lines().empty()))
        stage_ = Stage::kDirected;
    }
    if (stage_ == Stage::kDirected) {
      GiveDirectedLines();
      return absl::OkStatus();
    }
    if (stage_ == Stage::kHeader) {
      MR_RETURN_IF_ERROR(spec_.openness == Openness::kDeclared ? FindDeclaredColumns()
                                                               : FindLayout());
    }
    if (stage_ == Stage::kFirstRows) PassFirstRows();
    if (stage_ != Stage::kRecords) return absl::OkStatus();
    if (has_news || !open_quote_ || !more_may_follow_) MeasureRecords();
    if (edge_ != Edge::kMore || !may_hold_) marks_.Settle(!may_hold_);
    if (marks_.WriteTo(dialect_)) note_ = dialect_.ToNote();
    if (marks_.held_bytes() == 0) {
      GiveRecordsButTotal();
    } else {
      GiveRecords(whole_bytes_ - marks_.held_bytes());
    }
    if (edge_ == Edge::kMessage && whole_bytes_ > 0) message_ends_.push_back(taken_ + whole_bytes_);
    return marks_.status();
  }

  void GiveDirectedLines() {
    while (!lines().empty()) {
      const char* const begin = lines().data();
      const char* const end = begin + line_bytes_;
      const auto next_line = [&](const char* p) {
        return SkipLineEnd(FindEither(p, end, '\n', '\r'), end);
      };
      const std::string_view line(begin, next_line(begin));
      if (IsLineEnd(*begin)) {
        Discard(line.size());
      } else if (*begin == '#' || dialect_.names.empty()) {
        dialect_ = ReadFieldsDirective(line).value_or(dialect_);
        Take(Morsel::Kind::kSkipped, line.size());
      } else {
        SettleDelimiter(line, dialect_);
        // A line with a quote ends its morsel, so that one left open cannot take in the next.
        const char* stop = begin;
        do {
          stop = FindEither(stop + (stop != begin), end, '#', dialect_.syntax.quote);
        } while (stop != end && *stop == '#' && !IsLineEnd(stop[-1]));
        Take(Morsel::Kind::kRecords, (stop == end || *stop == '#' ? stop : next_line(stop)) - begin,
             dialect_.ToNote());
      }
    }
  }

  void AbandonRecord() override {
    abandoning_ = true;
    line_bytes_ = whole_bytes_ = simple_start_ = judged_bytes_ = judged_lines_ = 0;
    open_quote_.reset();
  }

  std::optional<std::string> Lead() const override {
    return abandoning_ ? std::nullopt : std::optional<std::string>("");
  }

  // Journals store this, so a change to it needs a new version of the reader state.
  std::string SaveState() const override {
    if (dialect_.fields.empty()) return "";
    WireWriter out;
    out.Put(stage_);
    out.PutText(encoding_fault_.message());
    out.PutText(dialect_.ToNote());
    if (stage_ == Stage::kRecords) {
      marks_.Save(out);
      totals_.Save(out);
    }
    return std::move(out).Take();
  }

  bool LoadState(std::string_view state) override {
    WireReader in(state);
    stage_ = in.Get<Stage>();
    gave_rows_ = stage_ == Stage::kRecords;
    const std::string_view fault = in.GetText();
    is_utf8_ = fault.empty();
    if (!is_utf8_) encoding_fault_ = BadInput(fault);
    dialect_ = CsvDialect::FromNote(in.GetText());
    const size_t names = dialect_.names.size();
    in.Require(stage_ <= Stage::kDirected && !dialect_.fields.empty() &&
               dialect_.fields.size() == (names > 0 ? names : spec_.columns.size()));
    if (in.ok() && stage_ == Stage::kRecords) {
      BeginRecords();
      marks_.Load(in);
      totals_.Load(in);
    }
    return in.ok();
  }

  // Returns whether the new bytes could have finished a record.
  bool NoteArrivals(std::string_view arrived, size_t offset) {
    const char* end = arrived.data() + arrived.size();
    if (open_quote_ && (FindByte(arrived.data(), end, dialect_.syntax.quote) != end ||
                        waiting().size() - *open_quote_ > kMaxQuotedBytes)) {
      open_quote_.reset();
    }
    const char* last = FindLastEither(arrived.data(), end, '\n', '\r');
    if (last != nullptr) line_bytes_ = offset + (last + 1 - arrived.data());
    return last != nullptr && !open_quote_;
  }

  // Ends the last line before any filler, and notes whether it had an end of its own.
  void NoteEnd() {
    if (line_bytes_ == 0) return;
    char* const text = buffer_.data() + consumed_;
    while (line_bytes_ > 1 && IsFiller(text[line_bytes_ - 2])) text[--line_bytes_ - 1] = '\n';
    lacks_line_end_ = line_bytes_ > 1 && !IsLineEnd(text[line_bytes_ - 2]);
  }

  // Of the lines from `start` on. A feed's, and a damaged character in UTF-16, are left to the
  // decoder, to which they are bad lines.
  void CheckEncoding(size_t start) {
    is_utf8_ &= origin() != Origin::kFeed && edge_ != Edge::kMessage && !is_utf16();
    if (!is_utf8_) return;
    const char* const begin = lines().data();
    const size_t valid = FindInvalidUtf8(begin + start, begin + line_bytes_) - begin;
    if (valid == line_bytes_) return;
    is_utf8_ = false;
    const uint64_t line = LineAt(valid);
    const std::string where = line != 0 ? absl::StrCat(" (line ", line, ")") : "";
    encoding_fault_ =
        spec_.encoding.empty()
            ? BadInput("the input is not UTF-8", where, "; set 'encoding', such as 'windows-1252'")
            : BadInput("the input is not in ", Quoted(spec_.encoding), where,
                       "; set another 'encoding'");
  }

  std::string_view lines() const { return waiting().substr(0, line_bytes_); }

  void Take(Morsel::Kind kind, size_t bytes, std::string note = "") {
    Emit(kind, bytes, std::move(note));
    NoteTaken(bytes);
  }

  void Discard(size_t bytes) {
    Drop(bytes);
    NoteTaken(bytes);
  }

  void NoteTaken(size_t bytes) {
    taken_ += bytes;
    for (size_t* offset : {&line_bytes_, &whole_bytes_, &simple_start_, &judged_bytes_})
      *offset -= std::min(*offset, bytes);
    if (open_quote_) *open_quote_ -= bytes;
  }

  // Counts each line of these bytes that is not blank as skipped.
  void Skip(size_t bytes, CsvSyntax syntax) {
    while (bytes > 0) {
      const Outcome outcome = record_.Read(lines().substr(0, bytes), syntax, false);
      bytes -= record_.text.size();
      if (outcome == Outcome::kWhole && record_.blank()) {
        Discard(record_.text.size());
      } else {
        Take(Morsel::Kind::kSkipped, record_.text.size());
      }
    }
  }

  // Whether a line is a row under the header of an earlier input, as when a feed resumes.
  bool ContinuesEarlierInput(std::string_view input) {
    const size_t width = dialect_.names.size();
    if (width == 0 || record_.Read(input, dialect_.syntax, false) != Outcome::kWhole ||
        !record_.HasWidth(width) || 2 * record_.filled <= width)  // Not a padded title.
      return false;
    const bool is_typed = std::ranges::any_of(dialect_.fields, &CsvDialect::Field::typed);
    if (is_typed) return record_.CountTyped() > 0 && !IsComment(input);
    return std::ranges::none_of(HeaderNames(record_), [&](const std::string& name) {
      return dialect_.has_header && std::ranges::any_of(dialect_.names, [&](std::string_view old) {
               return absl::EqualsIgnoreCase(name, old);
             });
    });
  }

  absl::Status FindDeclaredColumns() {
    using Kind = CsvSniffer::Verdict::Kind;
    while (stage_ == Stage::kHeader) {
      const bool at_end = judged_bytes_ == line_bytes_;
      const bool too_far = judged_lines_ > kMaxTitleLines || judged_bytes_ > kHeaderSearchBytes;
      if (judged_bytes_ > 0 && ((at_end && !may_hold_) || too_far)) {
        sniffer_.StopWaitingForHeader();
        judged_bytes_ = 0;
      } else if (at_end) {
        return edge_ == Edge::kEnd ? sniffer_.CheckHeaderWasFound() : absl::OkStatus();
      }
      const std::string_view rest = lines().substr(judged_bytes_);
      if (ContinuesEarlierInput(rest) && CountNamed(spec_.columns, record_) == 0) {
        BeginRecords();
        break;
      }
      MR_ASSIGN_OR_RETURN(CsvSniffer::Verdict verdict, sniffer_.Judge(rest, more_may_follow_));
      if (verdict.kind == Kind::kWait) break;
      if (verdict.kind == Kind::kHeader || verdict.kind == Kind::kData) {
        dialect_ = sniffer_.dialect();
        stage_ = Stage::kFirstRows;
        if (verdict.kind == Kind::kHeader) Skip(judged_bytes_ + verdict.bytes, dialect_.syntax);
      } else if (verdict.kind == Kind::kUnsure || judged_bytes_ > 0) {
        judged_bytes_ += verdict.bytes;
        judged_lines_ += verdict.kind != Kind::kBlank;
      } else if (verdict.kind == Kind::kBlank) {
        Discard(verdict.bytes);
      } else {
        Take(verdict.kind == Kind::kBad ? Morsel::Kind::kBad : Morsel::Kind::kSkipped,
             verdict.bytes, std::move(verdict.reason));
      }
    }
    return absl::OkStatus();
  }

  // Extends the sample over the lines in hand. Returns whether it is as long as it will get.
  bool GrowSample() {
    const char* const begin = lines().data();
    while (judged_lines_ < kSampleLines && judged_bytes_ < kMaxDoubtfulBytes &&
           (judged_bytes_ < kHeaderSearchBytes || judged_lines_ < kFewestSampleLines)) {
      if (judged_bytes_ == line_bytes_) return !may_hold_;
      const size_t end = FindEither(begin + judged_bytes_, begin + line_bytes_, '\n', '\r') - begin;
      judged_lines_ += end > judged_bytes_;
      judged_bytes_ = end + 1;
    }
    return true;
  }

  absl::Status FindLayout() {
    while (stage_ == Stage::kHeader && !lines().empty()) {
      if (IsLineEnd(lines().front())) {
        Discard(1);
        continue;
      }
      if (ContinuesEarlierInput(lines())) {
        BeginRecords();
        break;
      }
      const size_t old_lines = judged_lines_;
      const bool is_full = GrowSample();
      if (!is_full && (edge_ == Edge::kMore || (old_lines == judged_lines_ && was_unclear_))) {
        was_unclear_ &= old_lines == judged_lines_;
        break;
      }
      const bool is_cut = is_full ? judged_bytes_ < line_bytes_ || may_hold_ : more_may_follow_;
      const std::string_view sample = lines().substr(0, judged_bytes_);
      CsvLayout layout = CsvLayout::Find(spec_, sample, is_cut);
      was_unclear_ = !is_full && !layout.IsClear(spec_);
      if (was_unclear_) break;
      if (layout.records.empty()) layout = CsvLayout::Find(spec_, sample, false);
      MR_RETURN_IF_ERROR(AdoptLayout(layout));
    }
    return absl::OkStatus();
  }

  absl::Status AdoptLayout(const CsvLayout& layout) {
    // The first line of a feed that resumes may be a bad one.
    if (!layout.has_header && !layout.records.empty() &&
        ContinuesEarlierInput(layout.records.back().text)) {
      BeginRecords();
      return absl::OkStatus();
    }
    if (layout.rival != kAuto) return BadInput(TwoDelimiters(layout.delimiter, layout.rival));
    const CsvSyntax syntax = ChooseSyntax(spec_, layout.delimiter);
    judged_lines_ = 0;
    if (layout.records.empty()) {
      Skip(judged_bytes_, syntax);
      return absl::OkStatus();
    }
    const CsvRecord& first = layout.records.front();
    MR_RETURN_IF_ERROR(CheckFieldCount(first));
    dialect_ = layout.has_header ? CsvDialect::FromHeader(spec_, layout.delimiter, first)
                                 : CsvDialect::Create(spec_, layout.delimiter, layout.width);
    stage_ = Stage::kFirstRows;
    Skip(first.text.data() - lines().data(), syntax);
    // The header's line end stays, so that its names reach a morsel even if no row follows.
    if (layout.has_header) Take(Morsel::Kind::kSkipped, first.text.find_last_not_of("\r\n") + 1);
    return absl::OkStatus();
  }

  void PassFirstRows() {
    const bool may_wait = may_hold_ && line_bytes_ < kHeaderSearchBytes;
    const std::optional<size_t> units = ReadFirstRows(spec_, lines(), may_wait, dialect_);
    if (!units) return;
    Skip(*units, dialect_.syntax);
    BeginRecords();
  }

  void BeginRecords() {
    stage_ = Stage::kRecords;
    marks_ = CsvMarks(spec_, dialect_);
    totals_ = CsvTotals(dialect_);
  }

  // Extends the whole records over the lines in hand.
  void MeasureRecords() {
    const char* const begin = lines().data();
    const char* const end = begin + lines().size();
    const char* p = begin + whole_bytes_;
    open_quote_.reset();
    for (; (p = SkipSimpleLines(p, end, dialect_.syntax)) != end; p += record_.text.size()) {
      const Outcome outcome = record_.Read({p, end}, dialect_.syntax, more_may_follow_);
      const char* next_line = SkipLineEnd(FindEither(p, end, '\n', '\r'), end);
      if (outcome == Outcome::kUnfinished) {
        // A quote in the part line after `end` may yet close it, and a second line may show that it
        // is plain text.
        if (waiting().find(dialect_.syntax.quote, line_bytes_) == std::string_view::npos &&
            next_line != end)
          open_quote_ = p - begin + record_.text.size();
        break;
      }
      if (next_line < p + record_.text.size()) simple_start_ = p - begin + record_.text.size();
    }
    marks_.Search({begin + whole_bytes_, p});
    whole_bytes_ = p - begin;
  }

  void GiveRecordsButTotal() {
    while (edge_ != Edge::kMessage) {
      const std::string_view simple = lines().substr(simple_start_, whole_bytes_ - simple_start_);
      const size_t labelled = totals_.FindLabelledRow(simple);
      if (labelled == simple.size()) break;
      GiveRecords(simple_start_ + labelled);
      if (totals_.IsTotal(lines().substr(0, whole_bytes_))) {
        if (!may_hold_) Skip(whole_bytes_, dialect_.syntax);
        return;
      }
      record_.Read(lines(), dialect_.syntax, false);
      GiveRecords(record_.text.size());
    }
    GiveRecords(whole_bytes_);
  }

  // A morsel for each message among them, since a quote must not run on from one to the next.
  void GiveRecords(size_t bytes) {
    while (bytes > 0) {
      while (!message_ends_.empty() && message_ends_.front() <= taken_) message_ends_.pop_front();
      const size_t part =
          message_ends_.empty() ? bytes : std::min<uint64_t>(bytes, message_ends_.front() - taken_);
      const std::string_view records = lines().substr(0, part);
      bytes -= part;
      if (!gave_rows_ && may_hold_ && records.find_first_not_of("\r\n") == std::string_view::npos) {
        Discard(part);
        continue;
      }
      gave_rows_ = true;
      if (edge_ != Edge::kMessage) totals_.Add(records);
      note_.back() = static_cast<char>(
          (is_utf8_ ? CsvDialect::kIsUtf8 : 0) |
          (lacks_line_end_ && part == line_bytes_ ? CsvDialect::kLacksLineEnd : 0));
      Take(Morsel::Kind::kRecords, part, note_);
    }
  }

  const DecodeSpec spec_;
  Stage stage_ = Stage::kHeader;
  CsvSniffer sniffer_;
  CsvDialect dialect_;  // Until the header is found, that of an earlier input.
  CsvMarks marks_;
  mutable CsvTotals totals_;  // It adds up its rows in order to be saved.
  std::string note_;
  CsvRecord record_;

  // Of the call in hand.
  Edge edge_ = Edge::kMore;
  bool more_may_follow_ = true;  // The last record may be unfinished.
  bool may_hold_ = true;         // Whole records may wait for later ones.

  bool abandoning_ = false;
  bool was_unclear_ = false;
  bool gave_rows_ = false;
  bool lacks_line_end_ = false;
  bool is_utf8_ = true;  // Known to be, so far.
  absl::Status encoding_fault_;

  // Offsets into waiting().
  size_t line_bytes_ = 0;             // Past its last line end.
  size_t judged_bytes_ = 0;           // Past the lines searched for a header.
  size_t whole_bytes_ = 0;            // Past the records measured.
  size_t simple_start_ = 0;           // Past the last of those that has several lines.
  std::optional<size_t> open_quote_;  // Of a quote with none after it.

  size_t judged_lines_ = 0;
  uint64_t taken_ = 0;
  std::deque<uint64_t> message_ends_;  // Among the records held, counted as `taken_` is.
};

}  // namespace

std::unique_ptr<Splitter> CreateCsvSplitter(const DecodeSpec& spec) {
  return std::make_unique<CsvSplitter>(spec);
}

}  // namespace millrace
