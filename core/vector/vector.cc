#include "core/vector/vector.h"

namespace millrace {

Scalar Vector::At(size_t row) const {
  if (is_float()) return {.number = numbers[row]};
  if (is_string()) return {.text = StringAt(row)};
  return Has(row) ? Scalar{.integer = IntegerAt(row)} : Scalar{};
}

Mask Vector::Present(size_t rows) const {
  if (is_float()) return millrace::Present({numbers, rows});
  if (is_string()) return Mask::Where(rows, [&](size_t row) { return codes[row] != kMissingCode; });
  if (nulls == nullptr) return Mask::All(rows);
  return Mask::Where(rows, [&](size_t row) { return nulls[row] == 0; });
}

}  // namespace millrace
