#include "core/base/simd/number_kernels.h"

#include <bit>

// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/base/simd/number_kernels.cc"
#include "hwy/foreach_target.h"  // IWYU pragma: keep
#include "hwy/highway.h"
#include "core/base/simd/highway.h"
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace millrace::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

using Doubles = hn::CappedTag<double, kSumLanes>;
constexpr size_t kLanes = hn::MaxLanes(Doubles());
constexpr size_t kVectorsPerSum = kSumLanes / kLanes;

// The 64 values behind one word of a mask. A short last run is copied and
// filled out with missing values, so that no kernel needs a scalar tail.
class WordOfValues {
 public:
  const double* At(std::span<const double> values, size_t word) {
    const std::span<const double> rest = values.subspan(word * 64);
    if (rest.size() >= 64) return rest.data();
    std::fill(std::ranges::copy(rest, std::begin(tail_)).out, std::end(tail_), kMissing);
    return tail_;
  }

 private:
  double tail_[64];
};

// The lanes whose bit is set in `bits`, from the lowest.
HWY_INLINE auto LanesOf(uint32_t bits) {
  const hn::RebindToUnsigned<Doubles> words;
  if constexpr (kLanes == 2) {
    constexpr uint64_t kAll = ~uint64_t{0};
    alignas(16) static constexpr uint64_t kPairs[][2] = {
        {0, 0}, {kAll, 0}, {0, kAll}, {kAll, kAll}};
    return hn::RebindMask(Doubles(), hn::MaskFromVec(hn::Load(words, kPairs[bits % 4])));
  } else {
    alignas(64) static constexpr uint64_t kBits[] = {1, 2, 4, 8, 16, 32, 64, 128};
    return hn::RebindMask(Doubles(), hn::TestBit(hn::Set(words, bits), hn::Load(words, kBits)));
  }
}

template <Comparison kComparison>
HWY_INLINE auto Holds(hn::Vec<Doubles> a, hn::Vec<Doubles> b) {
  if constexpr (kComparison == Comparison::kLess) return hn::Lt(a, b);
  if constexpr (kComparison == Comparison::kLessOrEqual) return hn::Le(a, b);
  if constexpr (kComparison == Comparison::kEqual) return hn::Eq(a, b);
  if constexpr (kComparison == Comparison::kGreaterOrEqual) return hn::Ge(a, b);
  if constexpr (kComparison == Comparison::kGreater) return hn::Gt(a, b);
}

// A bit for each of 64 rows, where `test(i)` gives the lanes from row i.
//
// Taking bits out of a vector is slow beside a comparison. So with only two lanes, eight results
// are first narrowed into one vector, a byte for each row.
template <typename Tag, typename Test>
HWY_INLINE uint64_t BitsWhere(Tag d, Test test) {
  uint64_t bits = 0;
  if constexpr (hn::MaxLanes(Tag()) == 2) {
    const hn::Repartition<int32_t, Tag> d32;
    const hn::Repartition<int16_t, Tag> d16;
    const hn::Repartition<int8_t, Tag> d8;
    const hn::RebindToUnsigned<decltype(d8)> bytes;
    const auto two = [&](size_t i)
                         HWY_ATTR { return hn::BitCast(d32, hn::VecFromMask(d, test(i))); };
    const auto four = [&](size_t i) HWY_ATTR { return hn::ConcatEven(d32, two(i + 2), two(i)); };
    const auto eight = [&](size_t i)
                           HWY_ATTR { return hn::OrderedDemote2To(d16, four(i), four(i + 4)); };
    HWY_UNROLL(1)
    for (size_t i = 0; i < 64; i += 16)
      bits |= hn::BitsFromMask(bytes, hn::MaskFromVec(hn::BitCast(
                                          bytes, hn::OrderedDemote2To(d8, eight(i), eight(i + 8)))))
              << i;
  } else {
    HWY_UNROLL(8)
    for (size_t i = 0; i < 64; i += kLanes) bits |= hn::BitsFromMask(d, test(i)) << i;
  }
  return bits;
}

// Compares with `right`, or with `constant` if that is null.
template <Comparison kComparison>
Mask CompareAs(std::span<const double> left, const double* right, double constant) {
  const Doubles d;
  Mask mask;
  WordOfValues lefts;
  WordOfValues rights;
  for (size_t word = 0; word * 64 < left.size(); ++word) {
    const double* a = lefts.At(left, word);
    if (right == nullptr) {
      mask.words[word] = BitsWhere(d, [&](size_t i) HWY_ATTR {
        return Holds<kComparison>(hn::LoadU(d, a + i), hn::Set(d, constant));
      });
    } else {
      const double* b = rights.At({right, left.size()}, word);
      mask.words[word] = BitsWhere(d, [&](size_t i) HWY_ATTR {
        return Holds<kComparison>(hn::LoadU(d, a + i), hn::LoadU(d, b + i));
      });
    }
  }
  return mask;
}

Mask CompareAny(Comparison comparison, std::span<const double> left, const double* right,
                double constant) {
  using enum Comparison;
  switch (comparison) {
    case kLess: return CompareAs<kLess>(left, right, constant);
    case kLessOrEqual: return CompareAs<kLessOrEqual>(left, right, constant);
    case kEqual: return CompareAs<kEqual>(left, right, constant);
    case kGreaterOrEqual: return CompareAs<kGreaterOrEqual>(left, right, constant);
    case kGreater: return CompareAs<kGreater>(left, right, constant);
  }
  return {};
}

// Calls `visit(slot, vector)` over the values, with `filler` in the rows that
// are not wanted. `slot` cycles through the vectors that make up one sum.
template <typename Visit>
HWY_INLINE void ForEachVector(std::span<const double> values, const Mask& rows, double filler,
                              Visit visit) {
  const Doubles d;
  WordOfValues source;
  for (size_t index = 0; index * 64 < values.size(); ++index) {
    const uint64_t word = rows.words[index];
    if (word == 0) continue;
    const double* run = source.At(values, index);
    const auto visit_all = [&](auto choose) HWY_ATTR {
      HWY_UNROLL(1)
      for (size_t base = 0; base < 64; base += kSumLanes) {
        const auto bits = static_cast<uint32_t>(word >> base);
        HWY_UNROLL(8)
        for (size_t slot = 0; slot < kVectorsPerSum; ++slot)
          visit(slot, choose(hn::LoadU(d, run + base + (slot * kLanes)), bits >> (slot * kLanes)));
      }
    };
    if (word == ~uint64_t{0}) {
      visit_all([](auto vector, uint32_t /*bits*/) HWY_ATTR { return vector; });
    } else {
      visit_all([&](auto vector, uint32_t bits)
                    HWY_ATTR { return hn::IfThenElse(LanesOf(bits), vector, hn::Set(d, filler)); });
    }
  }
}

Bounds FindBounds(std::span<const double> values, const Mask& rows) {
  const Doubles d;
  hn::Vec<Doubles> low[kVectorsPerSum];
  hn::Vec<Doubles> high[kVectorsPerSum];
  std::ranges::fill(low, hn::Set(d, kInfinity));
  std::ranges::fill(high, hn::Set(d, -kInfinity));
  // Min and Max treat NaN differently on each target. A comparison does not.
  ForEachVector(values, rows, kMissing, [&](size_t slot, auto vector) HWY_ATTR {
    low[slot] = hn::IfThenElse(hn::Lt(vector, low[slot]), vector, low[slot]);
    high[slot] = hn::IfThenElse(hn::Lt(high[slot], vector), vector, high[slot]);
  });
  Bounds bounds;
  for (size_t slot = 0; slot < kVectorsPerSum; ++slot) {
    bounds.Include({hn::ReduceMin(d, low[slot]), hn::ReduceMax(d, high[slot])});
  }
  return bounds;
}

// Adding 2^52 leaves a whole number's value in the low bits of the mantissa. Any other number
// either sets higher bits, or does not come back when that is taken away again.
std::optional<uint32_t> ToSmallIntegers(std::span<const double> values, uint32_t* out) {
  const Doubles d;
  const hn::RebindToUnsigned<Doubles> words;
  const hn::Rebind<uint32_t, Doubles> halves;
  const auto aligner = hn::Set(d, 0x1p52);
  auto all_bits = hn::Zero(words);
  auto fractions = hn::Zero(d);
  WordOfValues source;
  for (size_t word = 0; word * 64 < values.size(); ++word, out += 64) {
    const double* run = source.At(values, word);
    HWY_UNROLL(4)
    for (size_t i = 0; i < 64; i += kLanes) {
      const auto given = hn::LoadU(d, run + i);
      const auto present = hn::VecFromMask(d, hn::Eq(given, given));
      const auto value = hn::And(given, present);
      const auto aligned = hn::Add(value, aligner);
      const auto integers =
          hn::Sub(hn::BitCast(words, hn::Xor(aligned, aligner)), hn::BitCast(words, present));
      fractions = hn::Or(fractions, hn::Sub(hn::Sub(aligned, aligner), value));
      all_bits = hn::Or(all_bits, integers);
      hn::StoreU(hn::TruncateTo(halves, integers), halves, out + i);
    }
  }
  const uint64_t highest = hn::ReduceMax(words, all_bits);
  const bool whole = hn::ReduceMax(words, hn::BitCast(words, fractions)) == 0;
  return whole && highest >> 31 == 0 ? std::optional<uint32_t>(highest) : std::nullopt;
}

void AddToLanes(std::span<const double> values, const Mask& rows, SumLanes& lanes) {
  const Doubles d;
  hn::Vec<Doubles> sums[kVectorsPerSum];
  for (size_t slot = 0; slot < kVectorsPerSum; ++slot) {
    sums[slot] = hn::LoadU(d, &lanes[slot * kLanes]);
  }
  ForEachVector(values, rows, 0.0, [&](size_t slot, auto vector) HWY_ATTR {
    sums[slot] = hn::Add(sums[slot], vector);
  });
  for (size_t slot = 0; slot < kVectorsPerSum; ++slot) {
    hn::StoreU(sums[slot], d, &lanes[slot * kLanes]);
  }
}

}  // namespace
}  // namespace millrace::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace millrace {

HWY_EXPORT(CompareAny);
HWY_EXPORT(FindBounds);
HWY_EXPORT(ToSmallIntegers);
HWY_EXPORT(AddToLanes);

Mask Compare(Comparison comparison, std::span<const double> left, const double* right) {
  return HWY_DYNAMIC_DISPATCH(CompareAny)(comparison, left, right, 0);
}

Mask Compare(Comparison comparison, std::span<const double> left, double right) {
  return HWY_DYNAMIC_DISPATCH(CompareAny)(comparison, left, nullptr, right);
}

Bounds FindBounds(std::span<const double> values, const Mask& rows) {
  return HWY_DYNAMIC_DISPATCH(FindBounds)(values, rows);
}

std::optional<uint32_t> ToSmallIntegers(std::span<const double> values, uint32_t* out) {
  return HWY_DYNAMIC_DISPATCH(ToSmallIntegers)(values, out);
}

void AddToLanes(std::span<const double> values, const Mask& rows, SumLanes& lanes) {
  HWY_DYNAMIC_DISPATCH(AddToLanes)(values, rows, lanes);
}

}  // namespace millrace
#endif
