#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include "core/formats/csv/csv_dialect.h"

namespace millrace {

// Where the table lies in the first lines of an input whose columns are not declared.
struct CsvLayout {
  // The header is the line that has most of the spec's columns, or else the likeliest one.
  // `sample` is as CsvRecord::Read() takes it, and must outlive the result.
  static CsvLayout Find(const DecodeSpec& spec, std::string_view sample, bool more_may_follow);

  // Whether more lines would hardly change it.
  bool IsClear(const DecodeSpec& spec) const;

  // Whether some field has only numbers or dates in the first rows.
  bool HasTypedField() const;

  char delimiter = ',';
  char rival = kAuto;  // Another that suits as well.

  // From the header or first row on, apart from blank and malformed ones. There may be none.
  std::vector<CsvRecord> records;
  bool has_header = false;
  size_t width = 0;
  size_t named = 0;  // The spec's columns that it has.
};

}  // namespace millrace
