#include "core/formats/common/splitter.h"

namespace millrace {

char* Splitter::Reserve(size_t count) {
  buffer_.RemovePrefix(std::exchange(consumed_, 0));
  return buffer_.Reserve(count);
}

void Splitter::HandOver(PaddedBuffer& keeper) {
  if (consumed_ == 0) return;
  keeper.Clear();
  keeper.Append(buffer_.view().substr(std::exchange(consumed_, 0)));
  std::swap(keeper, buffer_);
}

void Splitter::PassBytesTo(Splitter& heir) {
  // Clearing a buffer writes padding over its start.
  const std::string start(buffer_.data(), kPaddingBytes);
  buffer_.Clear();
  std::ranges::copy(start, buffer_.data());
  std::swap(buffer_, heir.buffer_);
}

}  // namespace millrace
