#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/wire.h"
#include "core/formats/csv/csv_dialect.h"

namespace millrace {

// Finds each field's decimal mark: the option's, or that of its first telling value, or that of the
// other fields, or the one usual with the delimiter. A value such as 1,234 is in doubt until then,
// and its row must be held. A mark that a row was read by never changes.
class CsvMarks {
 public:
  CsvMarks() = default;

  // Marks that `dialect` knows already are kept.
  CsvMarks(const DecodeSpec& spec, const CsvDialect& dialect);

  // Takes the input's next whole records.
  void Search(std::string_view records);

  // Ends the doubt if anything but a field's own values can. If there is to be `no_more` search, it
  // ends anyway.
  void Settle(bool no_more);

  // The last bytes searched, from the first row in doubt.
  size_t held_bytes() const { return held_bytes_; }

  // Fails if a doubt about a declared column could not be ended. Its rows are then held for good.
  const absl::Status& status() const { return status_; }

  // Returns whether that changed `dialect`.
  bool WriteTo(CsvDialect& dialect);

  // Held rows are to be searched again after Load().
  void Save(WireWriter& out) const;
  void Load(WireReader& in);

 private:
  enum class Use : uint8_t {
    kText,      // It shows nothing.
    kUnread,    // It may show the mark to others.
    kPossible,  // Its doubts hold rows too.
    kNumber,    // And words in it are only bad values.
  };

  // Journals store its bytes.
  struct Field {
    uint32_t numbers = 0;
    uint32_t words = 0;
    uint32_t wholes = 0;  // Numbers with no mark, other than 0.
    char mark = kAuto;
    char fallback = kAuto;  // Its column's.
    bool shown = false;     // The mark came from its own values.
    Use use = Use::kUnread;
  };

  const char* FindLineWithMark(const char* p, const char* end) const;
  void Examine();
  void Hold(size_t bytes);
  bool InDoubt() const;
  char SharedMark() const;
  char UsualMark() const;

  CsvSyntax syntax_;
  std::vector<Field> fields_;
  std::vector<std::string> doubts_;  // Each field's first value in doubt, if it has one.
  size_t held_bytes_ = 0;
  uint32_t examined_bytes_ = 0;
  bool declared_ = true;
  bool done_ = true;
  bool changed_ = true;
  absl::Status status_;
  CsvRecord record_;
};

}  // namespace millrace
