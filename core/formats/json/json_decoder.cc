#include "core/formats/json/json_decoder.h"

#include <optional>

#include "core/formats/json/general_reader.h"
#include "core/formats/json/json_lines.h"
#include "core/formats/json/json_splitter.h"
#include "core/formats/json/keyed_reader.h"
#include "core/formats/json/layout_tree.h"

namespace millrace {
namespace {

// Gives each record to the quickest reader that can take it.
class JsonDecoder final : public Decoder {
 public:
  JsonDecoder(const DecodeSpec& spec, RowBuilder& rows, RejectLog& rejects)
      : spec_(spec),
        rejects_(rejects),
        parser_(spec),
        values_(spec, rows, rejects),
        general_(spec, values_, rejects),
        line_layouts_(general_.root(), values_),
        value_layouts_(general_.root(), values_) {
    if (spec.rows.empty()) by_key_.emplace(general_.root(), values_);
  }

  void Decode(const Morsel& morsel) override {
    const char* end = morsel.text.data() + morsel.text.size();
    if (spec_.format->line_delimited) {
      DecodeLines(morsel.text.data(), end);
      return;
    }
    const JsonRecords cut(morsel);
    general_.Enter(cut.heads);
    const char* invalid = FindInvalidUtf8(morsel.text.data(), end);
    for (const std::string_view record : cut.records) {
      if (invalid < record.data()) invalid = FindInvalidUtf8(record.data(), end);
      if (invalid < record.data() + record.size()) {
        rejects_.BadLine(record, kNotUtf8);
      } else if (record[0] == '{' || record[0] == '[' || !cut.heads.empty() || TakesPlain(record)) {
        DecodeValue(record);
      } else {
        rejects_.BadLine(record, "not a JSON object or array");
      }
    }
  }

 private:
  using Verdict = JsonLineParser::Verdict;

  bool TakesPlain(std::string_view value) {
    return general_.root().wanted() || (spec_.openness != Openness::kDeclared && value != "null");
  }

  void DecodeLines(const char* p, const char* end) {
    while (p < end) {
      const char* invalid = FindInvalidUtf8(p, end);
      const char* last_valid_end =
          invalid == end ? end - 1 : FindLastEither(p, invalid, '\n', '\n');
      if (last_valid_end != nullptr) p = DecodeValidLines(p, last_valid_end + 1);
      if (p == end) return;
      const std::string_view line = JsonLineAt(p);
      p = parser_.Start(p);
      if (invalid < p) continue;  // Only the prefix is at fault.
      Reject(parser_.Refuse(p), line, kNotUtf8);
      p = line.data() + line.size();
    }
  }

  const char* DecodeValidLines(const char* p, const char* end) {
    while (p < end) {
      p = parser_.Start(p);
      const char* stop =
          line_layouts_.empty() ? ReadLinesByKey(p, end) : line_layouts_.ReadLines(p, end);
      p = stop != p ? stop : DecodeLine(p);
    }
    return p;
  }

  // Only while no layouts are being learned.
  const char* ReadLinesByKey(const char* p, const char* end) {
    if (!by_key_ || general_only_ || !line_layouts_.is_resting()) return p;
    const uint64_t read_before = by_key_->lines_read();
    p = by_key_->ReadLines(p, end);
    const uint64_t read = by_key_->lines_read() - read_before;
    line_layouts_.Rest(read);
    unfamiliar_records_ += read;
    return p;
  }

  // For a line that fits no layout. Returns the start of the next.
  const char* DecodeLine(const char* start) {
    const char* p = *start == '{' ? start : SkipJsonFiller(start);
    if (*p == '\n') return p + 1;
    const char* next = nullptr;
    if (*p == '{' || parser_.IsOneRecord(p)) {
      next = DecodeLoneRecord(start, p);
    } else if (*p == '[') {
      next = value_layouts_.ReadListLine(p);
    }
    if (next != nullptr) return next;

    const std::string_view line = JsonLineAt(start);
    if (const Verdict verdict = parser_.Parse(start); verdict != Verdict::kRecords) {
      Reject(verdict, line, parser_.fault());
    } else {
      for (const std::string_view record : parser_.records()) DecodeValue(record);
    }
    return line.data() + line.size();
  }

  // Gives null, having done nothing, unless the line is just one valid record, which is at `p`.
  const char* DecodeLoneRecord(const char* start, const char* p) {
    ++unfamiliar_records_;
    const char* keyed_end = ReadByKey(p);
    const char* end = keyed_end != nullptr ? keyed_end : general_.Read(p);
    if (end == nullptr) return nullptr;
    if (*end != '\n') end = SkipJsonFiller(end);
    if (*end != '\n') return nullptr;
    Commit({start, end + 1}, keyed_end != nullptr, line_layouts_);
    return end + 1;
  }

  // `record` has its brackets balanced, but need not be valid.
  void DecodeValue(std::string_view record) {
    const char* p = record.data();
    if (value_layouts_.ReadOne(p)) return;
    ++unfamiliar_records_;
    const char* keyed_end = ReadByKey(p);
    const char* end = keyed_end != nullptr ? keyed_end : general_.Read(p);
    if (end == p + record.size()) return Commit(record, keyed_end != nullptr, value_layouts_);
    const std::string_view fault =
        end == nullptr ? values_.scanner.fault() : "text follows the value";
    Reject(*p == '[' && !OpensJson(p) ? Verdict::kPlain : Verdict::kBad, record, fault);
  }

  const char* ReadByKey(const char* p) {
    return by_key_ && !general_only_ ? by_key_->ReadRecord(p, values_.rows.row()) : nullptr;
  }

  ABSL_ATTRIBUTE_ALWAYS_INLINE void Commit(std::string_view record, bool keyed,
                                           LayoutTree& layouts) {
    if (keyed) values_.rows.Commit();
    if ((keyed || general_.Store(record)) && !general_only_) layouts.Learn(record);
  }

  void Reject(Verdict verdict, std::string_view text, std::string_view reason) {
    if (verdict == Verdict::kSkipped) {
      rejects_.SkippedLine();
    } else if (verdict == Verdict::kPlain) {
      rejects_.PlainLine(text, reason);
    } else {
      rejects_.BadLine(text, reason);
    }
  }

  const DecodeSpec& spec_;
  RejectLog& rejects_;
  JsonLineParser parser_;
  JsonValues values_;
  GeneralReader general_;
  LayoutTree line_layouts_;   // Of whole lines.
  LayoutTree value_layouts_;  // Of records that have no line to themselves.
  std::optional<KeyedReader> by_key_;
};

}  // namespace

std::unique_ptr<Decoder> CreateJsonDecoder(const DecodeSpec& spec, RowBuilder& rows,
                                           RejectLog& rejects) {
  return std::make_unique<JsonDecoder>(spec, rows, rejects);
}

}  // namespace millrace
