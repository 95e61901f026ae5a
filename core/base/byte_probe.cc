#include "core/base/byte_probe.h"

namespace millrace {
namespace {

template <typename Lane>
constexpr auto Alternating(Lane even, Lane odd) {
  std::array<Lane, ByteProbe::kBytes / sizeof(Lane)> lanes{};
  for (size_t i = 0; i < lanes.size(); ++i) lanes[i] = i % 2 == 0 ? even : odd;
  return lanes;
}

template <typename Lane>
constexpr auto Repeated(Lane lane) {
  return Alternating(lane, lane);
}

}  // namespace

constinit const ByteProbe::Vectors ByteProbe::kVectors = {
    .quote_flip = Repeated<uint8_t>('"' ^ 0x20),
    .flipped_quote = Repeated<uint8_t>(0x20),
    .backslash = Repeated<uint8_t>('\\'),
    .zero_digit = Repeated<uint8_t>('0'),
    .nine = Repeated<uint8_t>(9),
    .tens = Repeated<int16_t>((10 << 8) + 1),
    .hundreds = Alternating<int16_t>(100, 1),
    .ten_thousands = Alternating<int16_t>(10'000, 1)};

}  // namespace millrace
