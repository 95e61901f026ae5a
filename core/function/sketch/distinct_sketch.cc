#include "core/function/sketch/distinct_sketch.h"

#include <array>
#include <cmath>
#include <functional>
#include <numbers>
#include <utility>

namespace millrace {
namespace {

constexpr std::array<char, 3> kMagic = {'M', 'R', 'D'};
constexpr uint8_t kVersion = 1;
constexpr uint32_t kRankMask = 63;

// x + the sum over k >= 1 of x^(2^k) * 2^(k-1): what the empty registers, a
// share x of all, add to the harmonic sum. From Otmar Ertl, "New cardinality
// estimation algorithms for HyperLogLog sketches" (2017). It needs neither a
// table of biases nor a logarithm, and has no seam between ranges.
double EmptyRegisterWeight(double x) {
  double sum = x;
  double weight = 1;
  while (true) {
    x *= x;
    const double next = sum + (x * weight);
    if (next == sum) return sum;
    sum = next;
    weight *= 2;
  }
}

}  // namespace

void DistinctSketch::AddFingerprint(uint32_t fingerprint) {
  if (registers_.empty()) {
    const auto place = std::ranges::lower_bound(fingerprints_, fingerprint);
    if (place != fingerprints_.end() && *place == fingerprint) return;
    if (fingerprints_.size() < kMaxSparse) {
      fingerprints_.insert(place, fingerprint);
      return;
    }
    SwitchToRegisters();
  }
  uint8_t& rank = registers_[fingerprint >> (32 - kIndexBits)];
  rank = std::max<uint8_t>(rank, fingerprint & kRankMask);
}

void DistinctSketch::SwitchToRegisters() {
  registers_.resize(kRegisters);
  for (const uint32_t fingerprint : std::exchange(fingerprints_, {})) AddFingerprint(fingerprint);
}

void DistinctSketch::Merge(const DistinctSketch& other) {
  if (&other == this) return;
  for (const uint32_t fingerprint : other.fingerprints_) AddFingerprint(fingerprint);
  if (other.registers_.empty()) return;
  SwitchToRegisters();
  std::ranges::transform(registers_, other.registers_, registers_.begin(),
                         [](uint8_t a, uint8_t b) { return std::max(a, b); });
}

double DistinctSketch::Estimate() const {
  if (registers_.empty()) return static_cast<double>(fingerprints_.size());
  std::array<int, kRankBits + 2> with_rank{};
  for (const uint8_t rank : registers_) ++with_rank[rank];

  constexpr auto kCount = static_cast<double>(kRegisters);
  double harmonic = 0;
  for (int rank = kRankBits + 1; rank >= 1; --rank) harmonic = (harmonic + with_rank[rank]) / 2;
  harmonic += kCount * EmptyRegisterWeight(with_rank[0] / kCount);
  return std::round(kCount * kCount / (2 * std::numbers::ln2 * harmonic));
}

void DistinctSketch::Save(WireWriter& out) const {
  out.PutVector(fingerprints_);
  out.PutVector(registers_);
}

DistinctSketch DistinctSketch::Load(WireReader& in) {
  DistinctSketch sketch;
  sketch.fingerprints_ = in.GetVector<uint32_t>();
  sketch.registers_ = in.GetVector<uint8_t>();
  in.Require(sketch.IsValid());
  return in.ok() ? std::move(sketch) : DistinctSketch();
}

bool DistinctSketch::IsValid() const {
  const auto possible = [](uint32_t rank) { return rank >= 1 && rank <= kRankBits + 1; };
  if (!registers_.empty()) {
    return registers_.size() == kRegisters && fingerprints_.empty() &&
           possible(std::ranges::max(registers_));
  }
  return fingerprints_.size() <= kMaxSparse &&
         std::ranges::all_of(fingerprints_,
                             [&](uint32_t print) { return possible(print & kRankMask); }) &&
         std::ranges::adjacent_find(fingerprints_, std::greater_equal()) == fingerprints_.end();
}

// Registers are stored in six bits each, which with the header stays under 4 KiB.
std::string DistinctSketch::ToBytes() const {
  WireWriter out;
  out.Put(kMagic);
  out.Put(kVersion);
  out.PutVector(fingerprints_);
  for (size_t i = 0; i < registers_.size(); i += 4) {
    uint32_t packed = 0;
    for (size_t k = 0; k < 4; ++k) packed |= uint32_t{registers_[i + k]} << (6 * k);
    for (const int shift : {0, 8, 16}) out.Put(static_cast<uint8_t>(packed >> shift));
  }
  return std::move(out).Take();
}

absl::StatusOr<DistinctSketch> DistinctSketch::FromBytes(std::string_view bytes) {
  WireReader in(bytes);
  if (in.Get<std::array<char, 3>>() != kMagic)
    return BadInput("these bytes are not a DistinctSketch");
  if (const auto version = in.Get<uint8_t>(); in.ok() && version != kVersion) {
    return Unsupported("this DistinctSketch has format version ", version,
                       ", which needs a newer Millrace");
  }
  DistinctSketch sketch;
  sketch.fingerprints_ = in.GetVector<uint32_t>();
  while (!in.done() && sketch.registers_.size() < kRegisters) {
    uint32_t packed = 0;
    for (const int shift : {0, 8, 16}) packed |= uint32_t{in.Get<uint8_t>()} << shift;
    for (size_t k = 0; k < 4; ++k) sketch.registers_.push_back((packed >> (6 * k)) & kRankMask);
  }
  if (!in.ok() || !in.done() || !sketch.IsValid())
    return BadInput("this DistinctSketch is damaged or cut short");
  return sketch;
}

}  // namespace millrace
