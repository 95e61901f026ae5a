#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/base/padded_buffer.h"
#include "core/formats/common/decode_spec.h"
#include "core/formats/common/lines/logfmt.h"

namespace millrace {

struct LogField {
  std::string name;
  std::optional<Type> type;  // Otherwise its values say.
};

// Takes the records of one kind of log apart.
class RecordParser {
 public:
  virtual ~RecordParser() = default;

  // Comes before the records of these `lines`, which are then read in order.
  virtual void Begin(std::string_view /*lines*/) {}

  // Reads the record at `p`, among whole, padded lines that go on to `end`, and returns the start
  // of the next. It returns null if the record does not fit.
  virtual const char* Parse(const char* p, const char* end) = 0;

  // The reason for a `line` that does not, which lacks its line end.
  virtual std::string Explain(std::string_view line) = 0;

  // Those of the last record, for a kind that has no fixed fields.
  virtual void VisitPairs(LogPairVisitor /*visit*/) const {}
  virtual bool has_pairs() const { return false; }

  const std::vector<LogField>& fields() const { return fields_; }
  std::optional<size_t> FindField(std::string_view name) const;

  // Of the last record, for each field. Each is padded, and is empty if it is missing.
  std::span<const std::string_view> values() const { return values_; }

  // The others may then be left out.
  void SetWanted(std::vector<bool> wanted) { wanted_ = std::move(wanted); }

  // No record was written after this time.
  void SetLatestTime(double time) { latest_time_ = time; }

 protected:
  size_t AddField(std::string_view name, std::optional<Type> type);
  bool IsWanted(size_t field) const { return wanted_[field]; }

  // Empties the scratch, and leaves it room for a record's worth of text, so that no view moves.
  void BeginScratch(size_t record_bytes);

  std::vector<std::string_view> values_;
  PaddedBuffer scratch_;
  double latest_time_ = kInfinity;

 private:
  std::vector<LogField> fields_;
  std::vector<bool> wanted_;
};

// The line from `p` to the line feed at `line_feed`, without any carriage return.
inline std::string_view LineUpTo(const char* p, const char* line_feed) {
  return {p, line_feed - (line_feed > p && line_feed[-1] == '\r')};
}

// A dash stands for nothing. `text` is padded.
inline std::string_view UnlessDash(std::string_view text) {
  // Without a branch, since a field such as the referrer is one as often as not.
  return {text.data(), text.size() - (size_t{text.size() == 1} & size_t{*text.data() == '-'})};
}

}  // namespace millrace
