#include "core/vector/vector.h"

namespace millrace {

Scalar Vector::At(size_t row) const {
  if (is_float()) return {.number = numbers[row]};
  if (is_string()) return {.text = StringAt(row)};
  return Has(row) ? Scalar{.integer = IntegerAt(row)} : Scalar{};
}

Mask Vector::Present(size_t rows) const {
  if (is_float()) return millrace::Present({numbers, rows});
  if (is_string())
    return Mask::Where(rows, [codes = codes](size_t row) { return codes[row] != kMissingCode; });
  if (nulls == nullptr) return Mask::All(rows);
  return Mask::Where(rows, [nulls = nulls](size_t row) { return nulls[row] == 0; });
}

Bounds Vector::FindZone(size_t rows) const {
  if (is_float()) return FindBounds({numbers, rows}, Mask::All(rows));
  if (physical == PhysicalType::kInt128) return {-kInfinity, kInfinity};
  int64_t least = INT64_MAX;
  int64_t greatest = INT64_MIN;
  Present(rows).ForEach([&](size_t row) {
    least = std::min(least, integers[row]);
    greatest = std::max(greatest, integers[row]);
  });
  return {static_cast<double>(least), static_cast<double>(greatest)};
}

}  // namespace millrace
