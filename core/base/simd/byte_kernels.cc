#include "core/base/simd/byte_kernels.h"

#include <algorithm>
#include <bit>
#include <cstdint>

#include "core/base/limits.h"

// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/base/simd/byte_kernels.cc"
#include "hwy/foreach_target.h"  // IWYU pragma: keep
#include "hwy/highway.h"
#include "core/base/simd/highway.h"
#include "core/base/simd/byte_probe.h"
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace millrace::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

using Bytes = hn::CappedTag<uint8_t, kPaddingBytes>;

HWY_INLINE auto Load(const char* p) {
  return hn::LoadU(Bytes(), reinterpret_cast<const uint8_t*>(p));
}

HWY_INLINE auto Is(hn::Vec<Bytes> bytes, char wanted) {
  return hn::Eq(bytes, hn::Set(Bytes(), static_cast<uint8_t>(wanted)));
}

const char* FindEither(const char* p, const char* end, char a, char b) {
  for (; p < end; p += hn::Lanes(Bytes())) {
    const auto bytes = Load(p);
    const intptr_t found = hn::FindFirstTrue(Bytes(), hn::Or(Is(bytes, a), Is(bytes, b)));
    if (found >= 0) return std::min(p + found, end);
  }
  return end;
}

const char* FindLastEither(const char* begin, const char* end, char a, char b) {
  while (end > begin) {
    const size_t count = std::min<size_t>(end - begin, hn::Lanes(Bytes()));
    end -= count;
    const auto bytes = Load(end);
    const intptr_t found = hn::FindLastTrue(
        Bytes(), hn::And(hn::Or(Is(bytes, a), Is(bytes, b)), hn::FirstN(Bytes(), count)));
    if (found >= 0) return end + found;
  }
  return nullptr;
}

HWY_INLINE auto AreStringStops(hn::Vec<Bytes> bytes) {
  const auto control = hn::Lt(bytes, hn::Set(Bytes(), 0x20));
  return hn::Or(hn::Or(Is(bytes, '"'), Is(bytes, '\\')), control);
}

const char* FindStringStop(const char* p) {
  for (;; p += hn::Lanes(Bytes())) {
    const intptr_t found = hn::FindFirstTrue(Bytes(), AreStringStops(Load(p)));
    if (found >= 0) return p + found;
  }
}

// A bit for each of kPaddingBytes.
HWY_INLINE uint64_t MarkStringStops(const char* p) {
#if HWY_ARCH_WASM
  // V8 would build each constant vector anew at each use, which a probe avoids.
  return ProbeWidely(p, [](ByteProbe bytes) { return bytes.StringStops(); });
#else
  uint64_t found = 0;
  for (size_t at = 0; at < kPaddingBytes; at += hn::Lanes(Bytes()))
    found |= hn::BitsFromMask(Bytes(), AreStringStops(Load(p + at))) << at;
  return found;
#endif
}

HWY_INLINE uint64_t MarkLineFeeds(const char* p) {
#if HWY_ARCH_WASM
  return ProbeWidely(p, [](ByteProbe bytes) { return bytes.LineFeeds(); });
#else
  uint64_t found = 0;
  for (size_t at = 0; at < kPaddingBytes; at += hn::Lanes(Bytes()))
    found |= hn::BitsFromMask(Bytes(), Is(Load(p + at), '\n')) << at;
  return found;
#endif
}

// Lists the bytes from `p` that are `found`, and returns the end of the list. To write some that
// are not there costs less than a mispredicted end of the loop.
template <int kUsual>
HWY_INLINE const char** ListMarked(const char* p, uint64_t found, const char** out) {
  const char** const after = out + std::popcount(found);
  do {
    HWY_UNROLL(kUsual)
    for (int i = 0; i < kUsual; ++i, found &= found - 1) *out++ = p + std::countr_zero(found);
  } while (HWY_UNLIKELY(found != 0));
  return after;
}

const char** ListStringStops(const char* p, const char* end, const char** out) {
  for (; p < end; p += kPaddingBytes) out = ListMarked<6>(p, MarkStringStops(p), out);
  return out;
}

size_t ListLineFeeds(const char* p, const char* end, size_t most, bool are_dense,
                     const char** out) {
  const char** next = out;
  for (const char** const enough = out + most; p < end && next < enough; p += kPaddingBytes) {
    const uint64_t found = MarkLineFeeds(p);
    next = are_dense ? ListMarked<6>(p, found, next) : ListMarked<2>(p, found, next);
  }
  while (next > out && next[-1] >= end) --next;
  return std::min<size_t>(next - out, most);
}

size_t CountLineEnds(const char* p, const char* end) {
  const auto lanes = static_cast<ptrdiff_t>(hn::Lanes(Bytes()));
  size_t count = 0;
  for (; end - p > lanes; p += lanes) {
    const auto bytes = Load(p);
    const auto lone_cr = hn::AndNot(Is(Load(p + 1), '\n'), Is(bytes, '\r'));
    count += hn::CountTrue(Bytes(), hn::Or(Is(bytes, '\n'), lone_cr));
  }
  for (; p < end; ++p) count += *p == '\n' || (*p == '\r' && p[1] != '\n');
  return count;
}

}  // namespace
}  // namespace millrace::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace millrace {

HWY_EXPORT(FindEither);
HWY_EXPORT(FindLastEither);
HWY_EXPORT(FindStringStop);
HWY_EXPORT(ListStringStops);
HWY_EXPORT(ListLineFeeds);
HWY_EXPORT(CountLineEnds);

const char* FindEither(const char* p, const char* end, char a, char b) {
  return HWY_DYNAMIC_DISPATCH(FindEither)(p, end, a, b);
}

const char* FindLastEither(const char* begin, const char* end, char a, char b) {
  return HWY_DYNAMIC_DISPATCH(FindLastEither)(begin, end, a, b);
}

const char* FindStringStop(const char* p) { return HWY_DYNAMIC_DISPATCH(FindStringStop)(p); }

const char** ListStringStops(const char* p, const char* end, const char** out) {
  return HWY_DYNAMIC_DISPATCH(ListStringStops)(p, end, out);
}

size_t ListLineFeeds(const char* p, const char* end, size_t most, bool are_dense,
                     const char** out) {
  return HWY_DYNAMIC_DISPATCH(ListLineFeeds)(p, end, most, are_dense, out);
}

size_t CountLineEnds(const char* p, const char* end) {
  return HWY_DYNAMIC_DISPATCH(CountLineEnds)(p, end);
}

}  // namespace millrace
#endif
