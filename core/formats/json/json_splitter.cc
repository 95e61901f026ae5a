#include "core/formats/json/json_splitter.h"

#include <algorithm>
#include <string>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "core/base/text/json_scanner.h"
#include "core/base/text/utf8.h"
#include "core/formats/common/text_splitter.h"

namespace millrace {
namespace {

struct Extent {
  uint32_t begin;
  uint32_t end;
};

// A broken record is searched for whole ones that it swallowed. Each open bracket
// could cost another pass over it, so a deeper one is given up whole.
constexpr size_t kDeepestRescan = 8;

// Follows brackets and strings, and just enough grammar to notice a record that
// was never finished. Reading then resumes at the next line that opens a bracket
// no further in than that record did, which suits both one record a line and
// indented files.
class JsonSplitter final : public TextSplitter {
  enum class State : uint8_t {
    kBetween,
    kStructure,
    kString,
    kEscape,
    kBareValue,
    kSeekingLine,
    kSeekingBracket
  };

  absl::Status Scan(size_t /*seen*/, Edge edge) override {
    const bool final = edge == Edge::kMessage || edge == Edge::kEnd;
    while (true) {
      while (at_ < waiting().size()) Advance(waiting());
      if (!final || !InRecord()) break;
      Break("a record is not closed");
    }
    if (final && in_array_ && state_ == State::kBetween) {
      ReleaseUpTo(at_ - 1);
      Emit(Morsel::Kind::kBad, std::exchange(at_, 0),
           "the array of records is not closed; is the input cut short?");
    }
    ReleaseUpTo(InRecord() && !abandoning_ ? record_begin_ : at_);
    if (final) {
      state_ = State::kBetween;
      in_array_ = false;
    }
    return absl::OkStatus();
  }

  void AbandonRecord() override {
    abandoning_ = true;
    at_ = 0;
  }

  std::optional<std::string> Lead() const override {
    constexpr size_t kWidestIndent = 256;
    if (abandoning_ || state_ >= State::kSeekingLine) return std::nullopt;
    const size_t indent = std::min(InRecord() ? record_column_ : column_, kWidestIndent);
    return (in_array_ ? "[\n" : "") + std::string(indent, ' ');
  }

  bool InRecord() const { return state_ > State::kBetween && state_ < State::kSeekingLine; }

  void Advance(std::string_view text) {
    const char c = text[at_];
    switch (state_) {
      case State::kBetween: return Between(c);
      case State::kStructure: return Structure(text);
      case State::kString: return String(text);
      case State::kEscape:
        at_ += c != '\n';
        state_ = State::kString;
        return;
      case State::kBareValue:
        if (absl::ascii_isspace(c) || absl::StrContains(",[]{\"", c)) return EndRecord();
        ++at_;
        return;
      case State::kSeekingLine:
      case State::kSeekingBracket: return Seek(c);
    }
  }

  void Between(char c) {
    const size_t column = std::exchange(column_, c == '\n' ? 0 : column_ + 1);
    const bool frames_records = c == (in_array_ ? ']' : '[');
    if (frames_records) in_array_ = !in_array_;
    if (frames_records || c == ',' || absl::ascii_isspace(c) ||
        absl::StrContains(kByteOrderMark, c)) {
      ++at_;
      return;
    }
    record_begin_ = at_++;
    record_column_ = column;
    closers_.clear();
    if (c == '{' || c == '[') return Open(c);
    state_ = c == '"' ? State::kString : State::kBareValue;
    if (!absl::StrContains("\"-0123456789tfn", c)) Break("not JSON");
  }

  void Structure(std::string_view text) {
    while (at_ < text.size() && state_ == State::kStructure) {
      const char c = text[at_++];
      if (c == '{' || c == '[') {
        const bool value_due =
            previous_ == ':' || previous_ == '[' || (previous_ == ',' && closers_.back() == ']');
        if (!value_due) return Break("a record is not closed");
        if (closers_.size() == kMaxJsonDepth) return Break("nested deeper than the limit of 1,024");
        Open(c);
      } else if (c == '}' || c == ']') {
        if (c != closers_.back()) return Break("brackets do not match");
        closers_.pop_back();
        if (closers_.empty()) return EndRecord();
      } else if (c == '"') {
        state_ = State::kString;
      }
      if (static_cast<uint8_t>(c) > ' ') previous_ = c;
    }
  }

  void Open(char bracket) {
    closers_ += bracket == '{' ? '}' : ']';
    previous_ = bracket;
    state_ = State::kStructure;
  }

  void String(std::string_view text) {
    at_ =
        std::min<size_t>(JsonScanner::NextStringStop(text.data() + at_) - text.data(), text.size());
    if (at_ == text.size()) return;
    const char stop = text[at_++];
    if (stop == '\n') return Break("a string is not closed");
    if (stop == '\\') state_ = State::kEscape;
    if (stop != '"') return;
    state_ = State::kStructure;
    if (closers_.empty()) EndRecord();
  }

  void EndRecord() {
    if (!abandoning_ && at_ - record_begin_ > kMaxRecordBytes) {
      Emit(Morsel::Kind::kBad, kMaxSampleBytes, std::string(kRecordTooLong));
      at_ -= kMaxSampleBytes;
    } else if (!std::exchange(abandoning_, false)) {
      records_.push_back({static_cast<uint32_t>(record_begin_), static_cast<uint32_t>(at_)});
    }
    state_ = State::kBetween;
  }

  void Break(std::string_view reason) {
    if (!std::exchange(abandoning_, false)) {
      ReleaseUpTo(record_begin_);
      const size_t shown = std::min({waiting().find('\n'), at_, kMaxSampleBytes});
      Emit(Morsel::Kind::kBad, shown, std::string(reason));
      at_ = closers_.size() <= kDeepestRescan ? 0 : at_ - shown;
      CountDiscarded(at_);
    }
    state_ = State::kSeekingLine;
  }

  void Seek(char c) {
    if (c == '\n') {
      state_ = State::kSeekingBracket;
      column_ = 0;
    } else if (state_ == State::kSeekingBracket && (c == ' ' || c == '\t' || c == ',')) {
      ++column_;
    } else if (state_ == State::kSeekingBracket &&
               (c == '{' || c == '[' || (c == ']' && in_array_ && column_ == 0)) &&
               column_ <= record_column_) {
      if (c == '[' && column_ == 0) in_array_ = false;
      state_ = State::kBetween;
      return;
    } else {
      state_ = State::kSeekingLine;
    }
    CountDiscarded(absl::ascii_isspace(c) ? 0 : 1);
    ++at_;
  }

  // Emits the records found so far, which end before `end`.
  void ReleaseUpTo(size_t end) {
    if (records_.empty()) {
      Drop(end);
    } else {
      WireWriter note;
      note.PutVector(std::exchange(records_, {}));
      Emit(Morsel::Kind::kRecords, end, std::move(note).Take());
    }
    at_ -= end;
    record_begin_ -= std::min(record_begin_, end);
  }

  State state_ = State::kBetween;
  bool in_array_ = false;
  bool abandoning_ = false;
  std::string closers_;
  char previous_ = 0;  // The last byte outside strings that was not a space.

  // Offsets into waiting().
  size_t at_ = 0;
  size_t record_begin_ = 0;
  std::vector<Extent> records_;

  // Bytes between records since the last line feed between records.
  size_t column_ = 0;
  size_t record_column_ = 0;
};

}  // namespace

std::unique_ptr<Splitter> CreateJsonSplitter() { return std::make_unique<JsonSplitter>(); }

std::vector<std::string_view> JsonRecords(const Morsel& morsel) {
  std::vector<std::string_view> records;
  for (const Extent& extent : WireReader(morsel.note).GetVector<Extent>()) {
    records.push_back(morsel.text.substr(extent.begin, extent.end - extent.begin));
  }
  return records;
}

}  // namespace millrace
