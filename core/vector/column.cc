#include "core/vector/column.h"

#include <numeric>

namespace millrace {
namespace {

// With no `values`, it leaves `out` empty.
template <typename T>
void GatherFrom(const T* values, std::span<const uint32_t> rows, std::vector<T>& out) {
  out.resize(values == nullptr ? 0 : rows.size());
  if (values != nullptr)
    std::ranges::transform(rows, out.begin(), [=](uint32_t row) { return values[row]; });
}

}  // namespace

Column::Column(PhysicalType physical)
    : physical(physical), labels(is_string() ? std::make_shared<StringDictionary>() : nullptr) {}

Vector Column::From(size_t row) const {
  Vector vector{.physical = physical, .nulls = nulls.empty() ? nullptr : nulls.data() + row};
  switch (physical) {
    case PhysicalType::kFloat64: vector.numbers = numbers.data() + row; break;
    case PhysicalType::kInt64: vector.integers = integers.data() + row; break;
    case PhysicalType::kInt128: vector.huge_integers = huge_integers.data() + row; break;
    case PhysicalType::kString: vector.codes = codes.data() + row; vector.labels = labels;
  }
  return vector;
}

void Column::Resize(size_t rows) {
  if (is_integer() && (rows > size() || !nulls.empty())) {
    nulls.resize(size(), 0);
    nulls.resize(rows, 1);
  }
  switch (physical) {
    case PhysicalType::kFloat64: return numbers.resize(rows, kMissing);
    case PhysicalType::kInt64: return integers.resize(rows);
    case PhysicalType::kInt128: return huge_integers.resize(rows);
    case PhysicalType::kString: return codes.resize(rows, kMissingCode);
  }
}

void Column::Reserve(size_t rows) {
  switch (physical) {
    case PhysicalType::kFloat64: return numbers.reserve(rows);
    case PhysicalType::kInt64: return integers.reserve(rows);
    case PhysicalType::kInt128: return huge_integers.reserve(rows);
    case PhysicalType::kString: return codes.reserve(rows);
  }
}

void Column::SetMissing(size_t row) {
  switch (physical) {
    case PhysicalType::kFloat64: numbers[row] = kMissing; return;
    case PhysicalType::kString: codes[row] = kMissingCode; return;
    case PhysicalType::kInt64: integers[row] = 0; break;
    case PhysicalType::kInt128: huge_integers[row] = 0;
  }
  nulls.resize(size(), 0);
  nulls[row] = 1;
}

void Column::Push(const Scalar& value) {
  if (is_float()) return numbers.push_back(value.number);
  is_string() ? PushString(value.text) : PushInteger(value.integer);
}

void Column::PushInteger(std::optional<Int128> value) {
  if (!value) return Resize(size() + 1);
  if (!nulls.empty()) nulls.push_back(0);
  if (physical == PhysicalType::kInt128) return huge_integers.push_back(*value);
  integers.push_back(static_cast<int64_t>(*value));
}

void Column::Gather(const Vector& values, std::span<const uint32_t> rows) {
  GatherFrom(values.numbers, rows, numbers);
  GatherFrom(values.integers, rows, integers);
  GatherFrom(values.huge_integers, rows, huge_integers);
  GatherFrom(values.nulls, rows, nulls);
  GatherFrom(values.codes, rows, codes);
  labels = std::const_pointer_cast<StringDictionary>(values.labels);
}

std::vector<uint32_t> FirstColumns(size_t count) {
  std::vector<uint32_t> columns(count);
  std::iota(columns.begin(), columns.end(), 0);
  return columns;
}

size_t Column::MemoryBytes() const {
  return sizeof(*this) + (numbers.capacity() * sizeof(double)) +
         (integers.capacity() * sizeof(int64_t)) + (huge_integers.capacity() * sizeof(Int128)) +
         nulls.capacity() + (codes.capacity() * sizeof(uint32_t));
}

}  // namespace millrace
