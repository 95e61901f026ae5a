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
  for (const auto& column : rows.columns)
    column->is_string() ? PackStrings(*column, out) : PackNumbers(column->numbers, out);
  return std::move(out).Take();
}

absl::StatusOr<RecordBatch> UnpackRows(std::string_view packed, std::span<const Type> types) {
  WireReader in(packed);
  RecordBatch frame(types);
  const size_t rows = in.GetSize();
  for (const auto& column : frame.columns) {
    if (column->is_string()) {
      UnpackStrings(rows, in, *column);
    } else {
      column->numbers = UnpackNumbers(rows, in);
    }
  }
  if (!in.ok() || !in.done()) return BadInput("packed rows do not match their columns");
  return frame;
}

}  // namespace millrace
