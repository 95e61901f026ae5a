#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/padded_buffer.h"
#include "core/base/wire.h"
#include "core/formats/csv/csv_dialect.h"

namespace millrace {

// Tells a last row of totals from data. It keeps the first kSummedBytes of the rows, and adds them
// up only if a row is labelled as a total.
class CsvTotals {
 public:
  CsvTotals() = default;
  explicit CsvTotals(const CsvDialect& dialect)
      : syntax_(dialect.syntax), sums_(dialect.fields.size()) {}

  // Of lines that are one record each: the start of the first row with such a label, of those that
  // only blank lines, notes and other summaries follow. Otherwise their size.
  size_t FindLabelledRow(std::string_view lines);

  // Takes the input's next whole records.
  void Add(std::string_view records);

  // Whether the labelled row that starts `lines` sums up all that was added.
  bool IsTotal(std::string_view lines);

  void Save(WireWriter& out);
  void Load(WireReader& in);

 private:
  // Journals store its bytes.
  struct Sum {
    double with_point = 0;  // As the decimal mark.
    double with_comma = 0;
    double largest = 0;  // In size.
    uint32_t numbers = 0;
    uint32_t others = 0;
    uint32_t negatives = 0;
    uint16_t has_fractions = 0;
    uint16_t starts_typed = 0;
  };

  void AddUp();
  bool Matches(const Sum& sum, double total, double expected) const;

  CsvSyntax syntax_;
  std::vector<Sum> sums_;
  PaddedBuffer kept_;  // Not yet in the sums.
  uint32_t added_bytes_ = 0;
  bool partial_ = false;  // There were more rows than were kept.
  CsvRecord record_;
};

}  // namespace millrace
