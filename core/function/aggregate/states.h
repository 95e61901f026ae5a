// The state of each aggregate for one group. A state has
//
//   Add(input, row)     or, to take a batch at once, AddRows(input, rows)
//   Merge(other)
//   Read(reading)       giving a double or a Scalar
//
// and, unless it is plain bytes, Save(), Load() and HeapBytes(). Each skips
// missing values, and none depends on how its rows were cut into batches.

#pragma once

#include <algorithm>
#include <cmath>
#include <numeric>
#include <string>
#include <utility>

#include "core/execution/expression/expr.h"
#include "core/function/aggregate/accumulator.h"
#include "core/function/sketch/distinct_sketch.h"
#include "core/function/sketch/quantile_sketch.h"

namespace millrace {

template <StateKind kKind>
struct CountState {
  void Add(const AggregateInput& in, size_t row) {
    if constexpr (kKind == StateKind::kRowCount) {
      ++count;
    } else if constexpr (kKind == StateKind::kTrueCount) {
      count += in.values.numbers[row] > 0;
    } else {
      count += in.values.is_string() ? in.values.codes[row] != kMissingCode
                                     : !IsMissing(in.values.numbers[row]);
    }
  }

  void AddRows(const AggregateInput& in, Mask rows) {
    if constexpr (kKind == StateKind::kTrueCount) {
      rows &= Compare(Comparison::kGreater, {in.values.numbers, in.batch.size}, 0.0);
    } else if constexpr (kKind == StateKind::kPresentCount) {
      rows &= in.values.Present(in.batch.size);
    }
    count += rows.Count();
  }

  void Merge(const CountState& other) { count += other.count; }
  double Read(const Reading& /*reading*/) const { return static_cast<double>(count); }

  uint64_t count = 0;
};

struct SumState {
  void Add(const AggregateInput& in, size_t row) {
    const double value = in.values.numbers[row];
    if (!IsMissing(value)) Include(value);
  }

  void Include(double value) {
    sum += value;
    ++count;
  }

  void Merge(const SumState& other) {
    sum += other.sum;
    count += other.count;
  }

  double Read(const Reading& reading) const {
    return reading.figure == Reading::Figure::kMean ? sum / static_cast<double>(count) : sum;
  }

  double sum = 0;
  uint64_t count = 0;
};

// Most groupings ask for count() beside a sum or a mean. This gives it without another pass.
struct SumAndRowCountState {
  void Add(const AggregateInput& in, size_t row) {
    const double value = in.values.numbers[row];
    if (IsMissing(value)) {
      ++missing;
    } else {
      present.Include(value);
    }
  }

  void Merge(const SumAndRowCountState& other) {
    present.Merge(other.present);
    missing += other.missing;
  }

  double Read(const Reading& reading) const {
    return reading.figure == Reading::Figure::kRows ? static_cast<double>(present.count + missing)
                                                    : present.Read(reading);
  }

  SumState present;
  uint64_t missing = 0;
};

// A sum with no groups. A row's lane comes from its position in the stream, so
// that neither the vector width nor the cut of batches changes the rounding.
struct LaneSumState {
  void AddRows(const AggregateInput& in, Mask rows) {
    const std::span<const double> values(in.values.numbers, in.batch.size);
    const auto turn = static_cast<ptrdiff_t>(in.batch.position % kSumLanes);
    SumLanes turned;
    const auto add = [&] {
      std::ranges::rotate_copy(lanes, lanes.begin() + turn, turned.begin());
      AddToLanes(values, rows, turned);
    };
    // A missing value shows in its lane, so the usual batch needs no search for one.
    add();
    if (std::ranges::any_of(turned, IsMissing)) {
      rows &= Present(values);
      add();
    }
    std::ranges::rotate_copy(turned, turned.end() - turn, lanes.begin());
    count += rows.Count();
  }

  void Merge(const LaneSumState& other) {
    for (size_t i = 0; i < kSumLanes; ++i) lanes[i] += other.lanes[i];
    count += other.count;
  }

  double Read(const Reading& reading) const {
    return SumState{std::accumulate(lanes.begin(), lanes.end(), 0.0), count}.Read(reading);
  }

  SumLanes lanes{};
  uint64_t count = 0;
};

struct BoundsState {
  void Add(const AggregateInput& in, size_t row) { bounds.Include(in.values.numbers[row]); }

  void AddRows(const AggregateInput& in, const Mask& rows) {
    bounds.Include(FindBounds({in.values.numbers, in.batch.size}, rows));
  }

  void Merge(const BoundsState& other) { bounds.Include(other.bounds); }

  double Read(const Reading& reading) const {
    if (bounds.empty()) return kMissing;
    return reading.figure == Reading::Figure::kMin ? bounds.min : bounds.max;
  }

  Bounds bounds;
};

struct StringBoundsState {
  void Add(const AggregateInput& in, size_t row) {
    if (const auto text = in.values.StringAt(row)) Include(*text);
  }

  void Include(std::string_view text) {
    if (!present || text < min) min = text;
    if (!present || text > max) max = text;
    present = true;
  }

  void Merge(const StringBoundsState& other) {
    if (!other.present) return;
    Include(other.min);
    Include(other.max);
  }

  Scalar Read(const Reading& reading) const {
    return present ? Scalar{.text = reading.figure == Reading::Figure::kMin ? min : max} : Scalar{};
  }

  size_t HeapBytes() const { return min.size() + max.size(); }

  void Save(WireWriter& out) const {
    out.Put<uint8_t>(present);
    out.PutText(min);
    out.PutText(max);
  }

  void Load(WireReader& in) {
    present = in.Get<uint8_t>() != 0;
    min = in.GetText();
    max = in.GetText();
  }

  bool present = false;
  std::string min;
  std::string max;
};

// Sums of distances from the first value, which do not cancel as sums of the
// values themselves would when the spread is small beside the mean.
struct MomentsState {
  void Add(const AggregateInput& in, size_t row) {
    const double value = in.values.numbers[row];
    if (IsMissing(value)) return;
    if (count++ == 0) origin = value;
    const double distance = value - origin;
    sum += distance;
    squares += distance * distance;
  }

  void Merge(const MomentsState& other) {
    if (other.count == 0) return;
    if (count == 0) origin = other.origin;
    const double shift = other.origin - origin;
    squares += other.squares + (shift * ((2 * other.sum) + (other.count * shift)));
    sum += other.sum + (other.count * shift);
    count += other.count;
  }

  double Read(const Reading& /*reading*/) const {
    return count < 2 ? kMissing
                     : std::sqrt(std::max(squares - (sum * sum / count), 0.0) / (count - 1));
  }

  double count = 0;
  double origin = 0;
  double sum = 0;
  double squares = 0;
};

// The first or last value by (order, ordinal). A row with no order wins only
// against others that have none.
template <bool kTakesLast>
struct EndState {
  using Place = std::pair<double, uint64_t>;

  bool IsBeatenBy(const Place& other) const {
    return !present || (kTakesLast ? place < other : other < place);
  }

  void Add(const AggregateInput& in, size_t row) {
    Place candidate = {in.order != nullptr ? in.order[row] : 0, in.batch.ordinal + row};
    if (IsMissing(candidate.first)) candidate.first = kTakesLast ? -kInfinity : kInfinity;
    if (!IsBeatenBy(candidate)) return;
    if (in.values.is_string()) {
      if (in.values.codes[row] == kMissingCode) return;
      text = (*in.values.labels)[in.values.codes[row]];
    } else {
      if (IsMissing(in.values.numbers[row])) return;
      number = in.values.numbers[row];
    }
    place = candidate;
    present = true;
  }

  void Merge(const EndState& other) {
    if (other.present && IsBeatenBy(other.place)) *this = other;
  }

  Scalar Read(const Reading& /*reading*/) const {
    return present ? Scalar{number, text} : Scalar{};
  }

  size_t HeapBytes() const { return text.size(); }

  void Save(WireWriter& out) const {
    out.Put<uint8_t>(present);
    out.Put(place.first);
    out.Put(place.second);
    out.Put(number);
    out.PutText(text);
  }

  void Load(WireReader& in) {
    present = in.Get<uint8_t>() != 0;
    place = {in.Get<double>(), in.Get<uint64_t>()};
    number = in.Get<double>();
    text = in.GetText();
  }

  bool present = false;
  Place place;
  double number = kMissing;
  std::string text;
};

struct DistinctValuesState {
  void Add(const AggregateInput& in, size_t row) {
    if (in.values.is_string()) {
      if (const auto text = in.values.StringAt(row)) seen.Intern(*text);
    } else if (const double value = Canonical(in.values.numbers[row]); !IsMissing(value)) {
      seen.Intern({reinterpret_cast<const char*>(&value), sizeof(value)});
    }
  }

  void Merge(const DistinctValuesState& other) {
    for (uint32_t code = 1; code < other.seen.size(); ++code) seen.Intern(other.seen[code]);
  }

  double Read(const Reading& /*reading*/) const { return seen.size() - 1; }
  size_t HeapBytes() const { return seen.MemoryBytes() - sizeof(seen); }
  void Save(WireWriter& out) const { seen.Save(out); }
  void Load(WireReader& in) { seen = StringDictionary::Load(in); }

  StringDictionary seen;
};

template <typename Sketch>
struct SketchState {
  void Merge(const SketchState& other) { sketch.Merge(other.sketch); }
  size_t HeapBytes() const { return sketch.HeapBytes(); }
  void Save(WireWriter& out) const { sketch.Save(out); }
  void Load(WireReader& in) { sketch = Sketch::Load(in); }

  Sketch sketch;
};

struct DistinctSketchState : SketchState<DistinctSketch> {
  void Add(const AggregateInput& in, size_t row) {
    if (in.label_hashes != nullptr) {
      if (in.values.codes[row] != kMissingCode) sketch.Add(in.label_hashes[in.values.codes[row]]);
    } else if (!IsMissing(in.values.numbers[row])) {
      sketch.Add(HashNumber(in.values.numbers[row]));
    }
  }

  double Read(const Reading& /*reading*/) const { return sketch.Estimate(); }
};

struct QuantileSketchState : SketchState<QuantileSketch> {
  void Add(const AggregateInput& in, size_t row) {
    if (!IsMissing(in.values.numbers[row])) sketch.Add(in.values.numbers[row]);
  }

  double Read(const Reading& reading) const { return sketch.Quantile(reading.quantile); }
};

}  // namespace millrace
