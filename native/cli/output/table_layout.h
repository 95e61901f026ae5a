#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/execution/result.h"

namespace millrace {

// Text that takes at most `width` columns of a terminal, ending in "…" if it had to be cut.
std::string Cropped(std::string_view text, size_t width);

// Rows as aligned lines for a terminal. Columns are as wide as the rows so far have needed, up to a
// point.
class TableLayout {
 public:
  // A fraction is shown to `digits` significant ones, or as many as come before its point.
  explicit TableLayout(int digits) : digits_(digits) {}

  void Widen(const Result& result, size_t rows);

  // Narrows columns of text until lines take `width`, as far as that leaves them readable. From
  // then on their cells are cropped.
  void Fit(size_t width);

  size_t width() const;

  std::string Heading() const;
  std::string Rule() const;
  std::string Row(const Result& result, size_t row) const;

 private:
  template <typename CellAt>
  std::string Line(CellAt cell_at) const;
  std::string Cell(const Result& result, size_t row, size_t column) const;

  int digits_;
  Schema schema_;
  std::vector<size_t> widths_;
  bool crops_ = false;
};

}  // namespace millrace
