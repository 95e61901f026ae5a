#include "core/storage/packed_rows.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <utility>
#include <vector>

namespace millrace {
namespace {

constexpr std::array<double, 10> kScales = {1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9};

// Adding this and taking it away again rounds any smaller number to a whole one.
constexpr double kRounder = 0x1.8p52;
constexpr double kLargestScaled = 0x1p50;

double Scaled(double number, double scale) { return ((number * scale) + kRounder) - kRounder; }

bool Survives(double number, double scale) {
  return std::bit_cast<uint64_t>(Scaled(number, scale) / scale) == std::bit_cast<uint64_t>(number);
}

uint8_t WidthFor(uint32_t largest_code) {
  if (largest_code <= UINT8_MAX) return 1;
  return largest_code <= UINT16_MAX ? 2 : 4;
}

template <typename Code>
void PutCodesAs(std::span<const uint32_t> codes, WireWriter& out) {
  out.PutArray<Code>(std::vector<Code>(codes.begin(), codes.end()));
}

void PutCodes(std::span<const uint32_t> codes, uint8_t width, WireWriter& out) {
  if (width == 1) return PutCodesAs<uint8_t>(codes, out);
  if (width == 2) return PutCodesAs<uint16_t>(codes, out);
  out.PutArray(codes);
}

template <typename Code>
std::vector<uint32_t> GetCodesAs(size_t rows, WireReader& in) {
  const std::vector<Code> codes = in.GetArray<Code>(rows);
  return {codes.begin(), codes.end()};
}

std::vector<uint32_t> GetCodes(size_t rows, uint8_t width, WireReader& in) {
  if (width == 1) return GetCodesAs<uint8_t>(rows, in);
  if (width == 2) return GetCodesAs<uint16_t>(rows, in);
  in.Require(width == 4);
  return in.GetArray<uint32_t>(rows);
}

// Returns whether every number survives. It has no branch, so that it is done a vector at a time.
bool Encode(std::span<const double> numbers, double scale, double base, std::span<uint32_t> codes) {
  uint64_t changed_bits = 0;
  for (size_t i = 0; i < numbers.size(); ++i) {
    const bool missing = IsMissing(numbers[i]);
    const double number = missing ? 0 : numbers[i];
    const double scaled = Scaled(number, scale);
    changed_bits |= std::bit_cast<uint64_t>(scaled / scale) ^ std::bit_cast<uint64_t>(number);
    codes[i] = static_cast<int32_t>(missing ? 0 : scaled - base);
  }
  return changed_bits == 0;
}

Bounds BoundsOfAll(std::span<const double> numbers) {
  Bounds bounds;
  for (size_t first = 0; first < numbers.size(); first += kBatchRows) {
    const auto batch = numbers.subspan(first, std::min(kBatchRows, numbers.size() - first));
    bounds.Include(FindBounds(batch, Mask::All(batch.size())));
  }
  return bounds.empty() ? Bounds{0, 0} : bounds;
}

void PackNumbers(std::span<const double> numbers, WireWriter& out) {
  const Bounds bounds = BoundsOfAll(numbers);
  std::vector<uint32_t> codes(numbers.size());
  double witness =
      bounds.max;  // What spoilt the last try usually spoils the next, and saves a pass.
  for (size_t decimals = 0; decimals < kScales.size(); ++decimals) {
    const double scale = kScales[decimals];
    const double base = Scaled(bounds.min, scale) - 1;
    const double top = Scaled(bounds.max, scale);
    if (base <= -kLargestScaled || top >= kLargestScaled || top - base > INT32_MAX) break;
    if (!Survives(witness, scale)) continue;
    if (Encode(numbers, scale, base, codes)) {
      const uint8_t width = WidthFor(static_cast<uint32_t>(top - base));
      out.Put(width);
      out.Put(static_cast<uint8_t>(decimals));
      out.Put(base);
      return PutCodes(codes, width, out);
    }
    witness = *std::ranges::find_if(
        numbers, [&](double number) { return !IsMissing(number) && !Survives(number, scale); });
  }
  out.Put<uint8_t>(sizeof(double));
  out.PutArray(numbers);
}

std::vector<double> UnpackNumbers(size_t rows, WireReader& in) {
  const auto width = in.Get<uint8_t>();
  if (width == sizeof(double)) return in.GetArray<double>(rows);
  const auto decimals = in.Get<uint8_t>();
  const auto base = in.Get<double>();
  in.Require(decimals < kScales.size());
  const std::vector<uint32_t> codes = GetCodes(rows, width, in);
  std::vector<double> numbers(codes.size());
  std::ranges::transform(codes, numbers.begin(), [&](uint32_t code) {
    return code == 0 ? kMissing : (base + code) / kScales[decimals];
  });
  return numbers;
}

template <typename T>
void PutWhole(const Column& column, WireWriter& out) {
  const bool has_missing = std::ranges::find(column.nulls, 1) != column.nulls.end();
  out.Put<uint8_t>(sizeof(T));
  has_missing ? out.PutVector(column.nulls) : out.PutSize(0);
  std::vector<T> values(column.size());
  for (size_t row = 0; row < values.size(); ++row)
    values[row] = static_cast<T>(column.IntegerAt(row));
  out.PutArray<T>(values);
}

void PackIntegers(const Column& column, WireWriter& out) {
  const size_t rows = column.size();
  Int128 least = INT64_MAX;
  Int128 most = INT64_MIN;
  for (size_t row = 0; row < rows; ++row) {
    if (!column.Has(row)) continue;
    least = std::min(least, column.IntegerAt(row));
    most = std::max(most, column.IntegerAt(row));
  }
  most = std::max(most, least);  // They have not crossed if all are missing.
  if (!FitsInt64(least) || !FitsInt64(most)) return PutWhole<Int128>(column, out);
  if (most - least >= UINT32_MAX) return PutWhole<int64_t>(column, out);

  std::vector<uint32_t> codes(rows);
  for (size_t row = 0; row < rows; ++row)
    codes[row] = column.Has(row) ? static_cast<uint32_t>(column.IntegerAt(row) - least + 1) : 0;
  const uint8_t width = WidthFor(static_cast<uint32_t>(most - least + 1));
  out.Put(width);
  out.Put(static_cast<int64_t>(least));
  PutCodes(codes, width, out);
}

void UnpackIntegers(size_t rows, WireReader& in, Column& column) {
  const auto push = [&](bool present, Int128 value) {
    in.Require(!present || column.physical == PhysicalType::kInt128 || FitsInt64(value));
    column.PushInteger(present ? std::optional(value) : std::nullopt);
  };
  const auto width = in.Get<uint8_t>();
  if (width != sizeof(int64_t) && width != sizeof(Int128)) {
    const Int128 least = in.Get<int64_t>();
    for (const uint32_t code : GetCodes(rows, width, in)) push(code != 0, least + code - 1);
    return;
  }
  const std::vector<uint8_t> nulls = in.GetVector<uint8_t>();
  in.Require(nulls.empty() || nulls.size() == rows);
  for (size_t row = 0; row < rows && in.ok(); ++row) {
    push(nulls.empty() || nulls[row] == 0,
         width == sizeof(int64_t) ? in.Get<int64_t>() : in.Get<Int128>());
  }
}

void PackStrings(const Column& column, WireWriter& out) {
  const StringDictionary& labels = *column.labels;
  out.PutSize(labels.size() - 1);
  for (uint32_t code = 1; code < labels.size(); ++code) out.PutText(labels[code]);
  const uint8_t width = WidthFor(labels.size() - 1);
  out.Put(width);
  PutCodes(column.codes, width, out);
}

void UnpackStrings(size_t rows, WireReader& in, Column& column) {
  for (uint32_t left = in.GetSize(); left > 0 && in.ok(); --left)
    column.labels->Append(in.GetText());
  const auto width = in.Get<uint8_t>();
  column.codes = GetCodes(rows, width, in);
  in.Require(std::ranges::all_of(column.codes,
                                 [&](uint32_t code) { return code < column.labels->size(); }));
}

}  // namespace

std::string PackRows(const RecordBatch& rows) {
  WireWriter out;
  out.PutSize(rows.rows());
  for (const auto& column : rows.columns) {
    if (column->is_string()) {
      PackStrings(*column, out);
    } else if (column->is_integer()) {
      PackIntegers(*column, out);
    } else {
      PackNumbers(column->numbers, out);
    }
  }
  return std::move(out).Take();
}

absl::StatusOr<RecordBatch> UnpackRows(std::string_view packed, std::span<const Type> types) {
  WireReader in(packed);
  RecordBatch frame(types);
  const size_t rows = frame.rows_without_columns = in.GetSize();
  for (const auto& column : frame.columns) {
    if (column->is_string()) {
      UnpackStrings(rows, in, *column);
    } else if (column->is_integer()) {
      UnpackIntegers(rows, in, *column);
    } else {
      column->numbers = UnpackNumbers(rows, in);
    }
  }
  if (!in.ok() || !in.done()) return BadInput("packed rows do not match their columns");
  return frame;
}

}  // namespace millrace
