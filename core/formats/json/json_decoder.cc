#include "core/formats/json/json_decoder.h"

#include <deque>
#include <optional>

#include "core/base/text/utf8.h"
#include "core/formats/common/value_text.h"
#include "core/formats/json/json_splitter.h"
#include "core/formats/json/keyed_reader.h"
#include "core/formats/json/layout_tree.h"

namespace millrace {
namespace {

class JsonDecoder final : public Decoder {
 public:
  JsonDecoder(const DecodeSpec& spec, RowBuilder& rows, RejectLog& rejects)
      : spec_(spec),
        rows_(rows),
        rejects_(rejects),
        scanner_(spec.format->line_delimited),
        roots_(spec.rows.size() + 1),
        readings_(roots_.size()),
        stored_(spec.columns.size()),
        values_(rows, scanner_),
        layouts_(roots_.front(), rows, scanner_) {
    for (size_t level = 0; level < spec.rows.size(); ++level)
      arrays_.push_back(&roots_[level].Want(spec.rows[level]));
    for (const ColumnSpec& column : spec.columns) {
      std::vector<Place>& places = places_.emplace_back();
      for (const JsonPath& path : column.paths) {
        PathNode& place = roots_[path.level].Want(path.steps);
        place.columns.push_back(places_.size() - 1);
        places.push_back({&place, path.level});
      }
    }
    if (arrays_.empty()) by_key_.emplace(roots_.front(), rows, scanner_);
  }

  void Decode(const Morsel& morsel) override {
    const char* end = morsel.text.data() + morsel.text.size();
    if (spec_.format->line_delimited) {
      DecodeLines(morsel.text.data(), end);
      return;
    }
    const char* invalid = FindInvalidUtf8(morsel.text.data(), end);
    for (const std::string_view record : JsonRecords(morsel)) {
      if (invalid < record.data()) invalid = FindInvalidUtf8(record.data(), end);
      if (invalid < record.data() + record.size()) {
        rejects_.BadLine(record, kNotUtf8);
      } else if (layouts_.ReadRecords(record.data(), record.data() + 1) == record.data()) {
        DecodeValue(record);
      }
    }
  }

 private:
  struct Place {
    const PathNode* node;
    size_t level;  // Its root.
  };

  // What was last done for a column.
  struct Stored {
    const PathNode* node = nullptr;
    uint64_t reading = 0;
    std::string_view fault;
    std::string unreadable;  // Enough of it for a sample.
  };

  void DecodeLines(const char* p, const char* end) {
    while (p < end) {
      const char* invalid = FindInvalidUtf8(p, end);
      const char* last_valid_end =
          invalid == end ? end - 1 : FindLastEither(p, invalid, '\n', '\n');
      if (last_valid_end != nullptr) p = DecodeValidLines(p, last_valid_end + 1);
      if (p == end) return;
      const std::string_view line = LineAt(p);
      p = FindAnyOf(p, '{', '\n');
      if (spec_.skip_prefix && *p == '{' && invalid < p) continue;  // Only the prefix is at fault.
      rejects_.BadLine(line, kNotUtf8);
      p = line.data() + line.size();
    }
  }

  static std::string_view LineAt(const char* p) { return {p, FindAnyOf(p, '\n') + 1}; }

  const char* DecodeValidLines(const char* p, const char* end) {
    while (p < end) {
      if (spec_.skip_prefix) {
        const char* brace = FindAnyOf(p, '{', '\n');
        if (*brace == '{') p = brace;
      }
      const char* stop = layouts_.ReadRecords(p, end);
      p = stop != p ? stop : DecodeLine(p);
    }
    return p;
  }

  // For a line that fits no layout. Returns the start of the next.
  const char* DecodeLine(const char* line) {
    const bool marked = std::string_view(line, kByteOrderMark.size()) == kByteOrderMark;
    const char* start = line + (marked ? kByteOrderMark.size() : 0);
    const char* p = scanner_.SkipSpace(start);
    if (*p == '\n') return p + 1;

    ++unfamiliar_records_;
    if (const char* object_end = ReadByKey(p)) {
      if (const char* end = scanner_.SkipSpace(object_end); *end == '\n') {
        CommitKeyed({start, end + 1});
        return end + 1;
      }
    }
    p = *p == '{'
            ? roots_.front().Read(scanner_, p, 0)
            : scanner_.Fail(*p == '[' ? "not an object; for arrays of records use the format 'json'"
                                      : "not a JSON object");
    if (p != nullptr) {
      p = scanner_.SkipSpace(p);
      if (*p != '\n') p = scanner_.Fail("text follows the object");
    }
    if (p == nullptr) {
      const std::string_view bad = LineAt(line);
      rejects_.BadLine(bad, scanner_.fault());
      return bad.data() + bad.size();
    }
    StoreRecord({start, p + 1});
    return p + 1;
  }

  void DecodeValue(std::string_view record) {
    ++unfamiliar_records_;
    const char* p = record.data();
    if (ReadByKey(p) == record.data() + record.size()) return CommitKeyed(record);
    const bool is_record = *p == '{' || *p == '[' || roots_.front().wanted();
    p = is_record ? roots_.front().Read(scanner_, p, 0)
                  : scanner_.Fail("not a JSON object or array");
    if (p == record.data() + record.size()) {
      StoreRecord(record);
    } else {
      rejects_.BadLine(record, p == nullptr ? scanner_.fault() : "text follows the value");
    }
  }

  const char* ReadByKey(const char* p) {
    return by_key_ && !general_only_ ? by_key_->ReadRecord(p) : nullptr;
  }

  void CommitKeyed(std::string_view record) {
    rows_.Commit();
    layouts_.Learn(record);
  }

  // `record` is valid, and has been read into the first root.
  void StoreRecord(std::string_view record) {
    if (!arrays_.empty()) {
      if (!StoreElements(record, 0)) rejects_.Unmatched(record, "no array at the path in 'rows'");
    } else if (!StoreRow(record)) {
      rejects_.Unmatched(record, "none of the columns");
    } else if (!general_only_ && !roots_.front().wanted()) {
      layouts_.Learn(record);
    }
  }

  // Returns false if the way to the rows ends early everywhere.
  bool StoreElements(std::string_view record, size_t level) {
    ++readings_[level];
    if (level == arrays_.size()) {
      StoreRow(record);
      return true;
    }
    PathNode& place = *arrays_[level];
    if (place.in_broken_json) return false;
    const char* array =
        place.token.is_string() ? place.Embedded(place.token, '[') : place.token.text.data();
    if (array == nullptr || *array != '[') return false;

    bool empty = true;
    bool found = false;
    JsonScanner scanner(/*single_line=*/false);
    scanner.ReadArray(array, 0, [&](const char* element) {
      const char* end = roots_[level + 1].Read(scanner, element, 1);
      empty = false;
      found |= StoreElements(record, level + 1);
      return end;
    });
    return found || empty;
  }

  // Returns whether any column was there.
  bool StoreRow(std::string_view record) {
    bool matched = false;
    for (size_t column = 0; column < places_.size(); ++column) {
      const Place& first = places_[column].front();
      const Place& place = first.node->token.absent() ? places_[column].back() : first;
      matched |= !place.node->token.absent();
      if (!Repeat(place, column)) Store(place, column);
      const Stored& stored = stored_[column];
      if (!stored.fault.empty()) rejects_.BadValue(record, column, stored.unreadable, stored.fault);
    }
    rows_.Commit();
    return matched;
  }

  // A value from outside an array may be long, so it is not read again for each element.
  bool Repeat(const Place& place, size_t column) {
    const size_t row = rows_.row();
    const Stored& stored = stored_[column];
    if (place.level == arrays_.size() || row == 0 || stored.node != place.node ||
        stored.reading != readings_[place.level])
      return false;
    rows_.cell(column).Copy(row - 1, row);
    return true;
  }

  void Store(const Place& place, size_t column) {
    Stored& stored = stored_[column];
    stored.node = place.node;
    stored.reading = readings_[place.level];
    stored.fault = {};
    if (values_.Store(*place.node, rows_.cell(column), rows_.row())) return;
    const std::string_view text = place.node->token.Content(scratch_);
    stored.unreadable = text.substr(0, 2 * kMaxSampleBytes);
    stored.fault = place.node->in_broken_json ? "the string that holds it is not valid JSON"
                                              : WhyUnreadable(text, spec_.columns[column]);
  }

  const DecodeSpec& spec_;
  RowBuilder& rows_;
  RejectLog& rejects_;
  JsonScanner scanner_;
  std::deque<PathNode> roots_;              // The record, then an element of each array in `rows`.
  std::vector<PathNode*> arrays_;           // Each of those arrays, under the root before it.
  std::vector<uint64_t> readings_;          // How often each root has been read.
  std::vector<std::vector<Place>> places_;  // One or two for each column.
  std::vector<Stored> stored_;
  JsonValues values_;
  LayoutTree layouts_;
  std::optional<KeyedReader> by_key_;
  std::string scratch_;
};

}  // namespace

std::unique_ptr<Decoder> CreateJsonDecoder(const DecodeSpec& spec, RowBuilder& rows,
                                           RejectLog& rejects) {
  return std::make_unique<JsonDecoder>(spec, rows, rejects);
}

}  // namespace millrace
