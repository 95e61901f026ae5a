#include "core/base/simd/byte_probe.h"

namespace millrace {
namespace {

constexpr uint8_t kTopBit = 0x80;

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
    .quote_flip = Repeated<uint8_t>(kTopBit | ('"' ^ 0x20)),
    .past_quote = Repeated<uint8_t>(kTopBit | 0x21),
    .backslash = Repeated<uint8_t>('\\'),
    .digit_flip = Repeated<uint8_t>(kTopBit | '0'),
    .nine = Repeated<uint8_t>(kTopBit | 9),
    .zero_digit = Repeated<uint8_t>('0'),
    .capital_shift = Repeated<uint8_t>(kTopBit - 'A'),
    .last_capital = Repeated<uint8_t>(kTopBit | ('Z' - 'A')),
    .last_control = Repeated<uint8_t>(0x1F),
    .space = Repeated(' '),
    .line_feed = Repeated('\n'),
    .tens = Repeated<int16_t>((10 << 8) + 1),
    .hundreds = Alternating<int16_t>(100, 1),
    .ten_thousands = Alternating<int16_t>(10'000, 1),
    .hundred_millions = {1e8, 1}};

}  // namespace millrace
