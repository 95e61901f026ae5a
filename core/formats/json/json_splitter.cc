#include "core/formats/json/json_splitter.h"

#include <algorithm>
#include <string>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "core/base/text/json_scanner.h"
#include "core/base/text/utf8.h"
#include "core/formats/common/text_splitter.h"
#include "core/formats/json/json_lines.h"

namespace millrace {
namespace {

struct Extent {
  uint32_t begin;
  uint32_t end;
};

// A broken record is searched for whole ones that it swallowed. Each open bracket
// could cost another pass over it, so a deeper one is given up whole.
constexpr size_t kDeepestRescan = 8;

// The start of a record, up to its array of `rows`.
struct RecordHead {
  std::string json;  // With that array empty, and without the fields that there was no room for.
  size_t depth = 0;  // The objects around the array.
  size_t size = 0;   // In the input, with the array's bracket.
};

// Nothing unless `steps` are keys that lead to an array within `text`, past valid fields.
std::optional<RecordHead> ReadRecordHead(std::string_view text, const PathSteps& steps) {
  JsonScanner scanner(/*single_line=*/false);
  std::string json;
  std::string scratch;
  const char* p = text.data();
  for (const PathStep& step : steps) {
    const auto* wanted = std::get_if<std::string>(&step);
    if (wanted == nullptr || *p != '{') return std::nullopt;
    json += '{';
    scanner.ReadObject(
        std::exchange(p, nullptr), 1, [&](JsonToken key, const char* value) -> const char* {
          if (key.Content(scratch) == *wanted) {
            absl::StrAppend(&json, key.text, ":");
            p = value;
            return nullptr;
          }
          const char* end = scanner.SkipValue(value, static_cast<int>(steps.size()));
          if (end != nullptr && json.size() + (end - key.text.data()) <= kMaxRecordHeadBytes)
            absl::StrAppend(&json, std::string_view(key.text.data(), end), ",");
          return end;
        });
    if (p == nullptr) return std::nullopt;
  }
  const auto size = static_cast<size_t>(p + 1 - text.data());
  if (*p != '[' || size > text.size() || !IsUtf8(text.substr(0, size))) return std::nullopt;
  return RecordHead{absl::StrCat(json, "[]", std::string(steps.size(), '}')), steps.size(), size};
}

bool WantsWholeRecord(const DecodeSpec& spec) {
  return spec.rows.empty() && std::ranges::any_of(spec.columns, [](const ColumnSpec& column) {
           return column.paths.back().steps.empty();
         });
}

// Follows brackets and strings, and just enough grammar to notice a record that
// was never finished. Reading then resumes at the next line that opens a bracket
// no further in than that record did, which suits both one record a line and
// indented files.
class JsonSplitter final : public TextSplitter {
 public:
  explicit JsonSplitter(const DecodeSpec& spec)
      : rows_(spec.rows), wants_plain_values_(WantsWholeRecord(spec)) {}

 private:
  enum class State : uint8_t {
    kBetween,
    kArrayStart,  // Of an outermost array, which may be a record or hold them.
    kText,        // A line that is not JSON.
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
      if (InRecord() && Descend()) continue;
      if (!final || !InRecord()) break;
      Break("a record is not closed");
    }
    if (final && InArray() && state_ == State::kBetween) {
      ReleaseUpTo(at_ - 1);
      Emit(Morsel::Kind::kBad, std::exchange(at_, 0),
           "the array of records is not closed; is the input cut short?");
    }
    ReleaseUpTo(InRecord() && !abandoning_ ? record_begin_ : at_);
    if (final) {
      state_ = State::kBetween;
      in_array_ = false;
      heads_.clear();
    }
    return absl::OkStatus();
  }

  void AbandonRecord() override {
    abandoning_ = true;
    at_ = 0;
  }

  std::optional<std::string> Lead() const override {
    constexpr size_t kWidestIndent = 256;
    if (abandoning_ || state_ >= State::kSeekingLine || !heads_.empty()) return std::nullopt;
    const size_t indent = std::min(InRecord() ? record_column_ : column_, kWidestIndent);
    return (in_array_ ? "[\n" : "") + std::string(indent, ' ');
  }

  bool InRecord() const { return state_ > State::kBetween && state_ < State::kSeekingLine; }
  bool InArray() const { return in_array_ || !heads_.empty(); }

  void Advance(std::string_view text) {
    const char c = text[at_];
    switch (state_) {
      case State::kBetween: return Between(c);
      case State::kArrayStart: return ArrayStart(text);
      case State::kText: return Text(text);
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
    if (c == ']' && !heads_.empty()) return Ascend();
    const bool ends_array = c == ']' && in_array_;
    if (ends_array) in_array_ = false;
    if (ends_array || IsJsonFiller(c) || absl::ascii_isspace(c) ||
        absl::StrContains(kByteOrderMark, c)) {
      ++at_;
      return;
    }
    record_begin_ = at_++;
    record_column_ = column;
    closers_.clear();
    if (c == '[' && !InArray()) {
      state_ = State::kArrayStart;
    } else if (c == '{' || c == '[') {
      Open(c);
    } else if (c == '"') {
      state_ = State::kString;
    } else if ((InArray() || wants_plain_values_) && absl::StrContains("-0123456789tfnNI", c)) {
      state_ = State::kBareValue;
    } else if (InArray() && c != '/') {
      Break("not JSON");
    } else {
      state_ = State::kText;
    }
  }

  // An array is itself a record if a plain value follows its bracket on the same line.
  void ArrayStart(std::string_view text) {
    const char c = text[at_];
    if (absl::ascii_isspace(c)) {
      ++at_;
      return;
    }
    if (abandoning_ || (!wants_plain_values_ && !absl::StrContains("{[]n/", c) &&
                        !absl::StrContains(text.substr(record_begin_, at_ - record_begin_), '\n')))
      return Open('[');
    at_ = record_begin_ + 1;
    state_ = State::kBetween;
    if (c == '{' && !rows_.empty() && rows_.front().empty()) {
      ReleaseUpTo(at_);
      heads_.push_back({.json = "[]"});
    } else {
      in_array_ = true;
    }
  }

  void Text(std::string_view text) {
    at_ = std::min(text.find_first_of("\r\n", at_), text.size());
    if (at_ == text.size()) return;
    if (abandoning_ || !IsJsonComment(text.substr(record_begin_, at_ - record_begin_)))
      return Break("not JSON", InArray() ? Morsel::Kind::kBad : Morsel::Kind::kPlain);
    ReleaseUpTo(record_begin_);
    Emit(Morsel::Kind::kSkipped, std::exchange(at_, 0));
    state_ = State::kBetween;
  }

  // If the record in hand is too long, goes on to its elements if it can.
  bool Descend() {
    if (abandoning_ || at_ - record_begin_ <= kMaxRecordBytes || heads_.size() == rows_.size())
      return false;
    ReleaseUpTo(record_begin_);
    std::optional<RecordHead> head = ReadRecordHead(waiting(), rows_[heads_.size()]);
    if (!head) return false;
    at_ = head->size;
    heads_.push_back(*std::move(head));
    state_ = State::kBetween;
    return true;
  }

  // At the end of those elements. The rest of their record is passed over.
  void Ascend() {
    ReleaseUpTo(++at_);
    closers_.assign(heads_.back().depth, '}');
    heads_.pop_back();
    if (closers_.empty()) return;
    abandoning_ = true;
    previous_ = ']';
    state_ = State::kStructure;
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
    if (Descend()) return;
    if (!abandoning_ && at_ - record_begin_ > kMaxRecordBytes) {
      Emit(Morsel::Kind::kBad, kMaxSampleBytes, std::string(kRecordTooLong));
      at_ -= kMaxSampleBytes;
    } else if (!std::exchange(abandoning_, false)) {
      records_.push_back({static_cast<uint32_t>(record_begin_), static_cast<uint32_t>(at_)});
    }
    state_ = State::kBetween;
  }

  void Break(std::string_view reason, Morsel::Kind kind = Morsel::Kind::kBad) {
    if (!std::exchange(abandoning_, false)) {
      ReleaseUpTo(record_begin_);
      const size_t shown = std::min({waiting().find('\n'), at_, kMaxSampleBytes});
      Emit(kind, shown, std::string(reason));
      at_ = closers_.size() <= kDeepestRescan ? 0 : at_ - shown;
      CountDiscarded(at_);
    }
    state_ = State::kSeekingLine;
  }

  void Seek(char c) {
    if (c == '\n') {
      state_ = State::kSeekingBracket;
      column_ = 0;
    } else if (state_ == State::kSeekingBracket && IsJsonFiller(c)) {
      ++column_;
    } else if (state_ == State::kSeekingBracket && c == ']' && !heads_.empty() &&
               (column_ < record_column_ || column_ == 0)) {
      state_ = State::kBetween;
      return;
    } else if (state_ == State::kSeekingBracket &&
               (c == '{' || c == '[' || (c == ']' && in_array_ && column_ == 0)) &&
               column_ <= record_column_) {
      if (c == '[' && column_ == 0) in_array_ = false;
      if (column_ < record_column_) heads_.clear();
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
      for (const RecordHead& head : heads_) note.PutText(head.json);
      Emit(Morsel::Kind::kRecords, end, std::move(note).Take());
    }
    at_ -= end;
    record_begin_ -= std::min(record_begin_, end);
  }

  const std::vector<PathSteps>& rows_;
  bool wants_plain_values_;

  State state_ = State::kBetween;
  bool in_array_ = false;
  std::vector<RecordHead> heads_;  // Of the records whose elements are being cut.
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

std::unique_ptr<Splitter> CreateJsonSplitter(const DecodeSpec& spec) {
  return std::make_unique<JsonSplitter>(spec);
}

JsonRecords::JsonRecords(const Morsel& morsel) {
  WireReader note(morsel.note);
  for (const Extent& extent : note.GetVector<Extent>())
    records.push_back(morsel.text.substr(extent.begin, extent.end - extent.begin));
  while (note.ok() && !note.done()) heads.emplace_back(note.GetText());
}

}  // namespace millrace
