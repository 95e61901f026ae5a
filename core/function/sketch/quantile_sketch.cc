#include "core/function/sketch/quantile_sketch.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <utility>

namespace millrace {

double QuantileSketch::MiddleOf(int32_t bucket) {
  if (bucket <= 0) return bucket == 0 ? 0 : -MiddleOf(-bucket);
  if (bucket >= BucketOf(kInfinity)) return kInfinity;
  const auto middle = [](uint64_t top_bits) {
    return std::bit_cast<double>(((2 * top_bits) + 1) << (kMantissaBits - kBucketBits - 1));
  };
  if (bucket < BucketOf(std::numeric_limits<double>::min()))
    return middle(bucket) / kSubnormalScale;
  return middle(bucket - (kSubnormalOctaves * kBucketsPerOctave));
}

void QuantileSketch::AddWhileExact(double value) {
  if (count_ <= kMaxExact) {
    exact_.push_back(value);
    return;
  }
  SwitchToBuckets();
  CountInBucket(value);
}

void QuantileSketch::SwitchToBuckets() {
  for (const double value : exact_) CountInBucket(value);
  exact_.clear();  // Which frees it.
}

QuantileSketch::Octave& QuantileSketch::SearchForOctave(int64_t index) {
  const auto place = std::ranges::lower_bound(octaves_, index, {}, &Octave::index);
  return place != octaves_.end() && place->index == index
             ? *place
             : *octaves_.insert(place, {.index = index});
}

void QuantileSketch::Merge(const QuantileSketch& other) {
  for (const double value : other.exact_) Add(value);
  if (other.octaves_.empty()) return;
  SwitchToBuckets();
  count_ += other.count_;
  bounds_.Include(other.bounds_);
  for (const Octave& theirs : other.octaves_) {
    auto& counts = FindOctave(theirs.index).counts;
    for (size_t i = 0; i < counts.size(); ++i) counts[i] += theirs.counts[i];
  }
}

double QuantileSketch::Quantile(double q) const {
  if (count_ == 0) return kMissing;
  // 0.07 * 100 is a hair over 7, and must not round up to 8.
  const double rank = std::ceil(q * static_cast<double>(count_) * (1 - 0x1p-50));
  if (rank <= 1) return bounds_.min;
  if (rank >= static_cast<double>(count_)) return bounds_.max;

  auto before = static_cast<uint64_t>(rank) - 1;
  if (octaves_.empty()) {
    auto sorted = exact_;
    std::ranges::sort(sorted);
    return sorted[before];
  }
  for (const Octave& octave : octaves_) {
    for (int i = 0; i < kBucketsPerOctave; ++i) {
      if (before < octave.counts[i]) {
        return std::clamp(MiddleOf(static_cast<int32_t>((octave.index * kBucketsPerOctave) + i)),
                          bounds_.min, bounds_.max);
      }
      before -= octave.counts[i];
    }
  }
  return bounds_.max;
}

void QuantileSketch::Save(WireWriter& out) const {
  out.Put(count_);
  out.Put(bounds_);
  out.PutSize(exact_.size());
  out.PutArray<double>(exact_);
  out.PutVector(octaves_);
}

QuantileSketch QuantileSketch::Load(WireReader& in) {
  QuantileSketch sketch;
  sketch.count_ = in.Get<uint64_t>();
  sketch.bounds_ = in.Get<Bounds>();
  const std::vector<double> values = in.GetVector<double>();
  sketch.exact_.assign(values.begin(), values.end());
  sketch.octaves_ = in.GetVector<Octave>();
  const bool exact = sketch.count_ <= kMaxExact;
  const int64_t highest = BucketOf(kInfinity) >> kBucketBits;
  in.Require(sketch.exact_.size() == (exact ? sketch.count_ : 0) &&
             sketch.octaves_.empty() == exact);
  in.Require(sketch.count_ == 0 || sketch.bounds_.min <= sketch.bounds_.max);
  in.Require(std::ranges::none_of(sketch.exact_, IsMissing));
  in.Require(std::ranges::is_sorted(sketch.octaves_, {}, &Octave::index));
  in.Require(sketch.octaves_.empty() || (sketch.octaves_.front().index >= -highest &&
                                         sketch.octaves_.back().index <= highest));
  return in.ok() ? std::move(sketch) : QuantileSketch();
}

}  // namespace millrace
