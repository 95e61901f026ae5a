#pragma once

#include <algorithm>
#include <cstring>
#include <memory>
#include <string_view>
#include <utility>

#include "core/base/limits.h"

namespace millrace {

// Growable bytes that are always followed by kPaddingBytes of zeros, as the
// scanners require. Growing leaves the new room uninitialised, so a host can
// read a socket straight into it.
class PaddedBuffer {
 public:
  PaddedBuffer() { Reallocate(0); }
  explicit PaddedBuffer(std::string_view text) : PaddedBuffer() { Append(text); }

  // Room for `count` more bytes, of which Commit() then keeps some.
  char* Reserve(size_t count) {
    if (count > capacity_ - size_) {
      Reallocate(std::max(size_ + count, capacity_ + (capacity_ / 2)));
    }
    return data() + size_;
  }

  void Commit(size_t count) { Resize(size_ + count); }

  // `text` must not be a view of this buffer.
  void Append(std::string_view text) {
    std::ranges::copy(text, Reserve(text.size()));
    Commit(text.size());
  }

  void Truncate(size_t size) { Resize(size); }
  void Clear() { Resize(0); }

  // Also gives back the room that one huge record may have left.
  void RemovePrefix(size_t count) {
    if (count == 0) return;
    std::memmove(data(), data() + count, size_ - count);
    Resize(size_ - count);
    if (capacity_ > kPauseBacklogBytes && size_ < capacity_ / 4) Reallocate(size_);
  }

  char* data() { return bytes_.get(); }
  const char* data() const { return bytes_.get(); }
  size_t size() const { return size_; }
  size_t capacity() const { return capacity_; }
  std::string_view view() const { return {data(), size_}; }

 private:
  void Resize(size_t size) {
    size_ = size;
    std::memset(data() + size_, 0, kPaddingBytes);
  }

  void Reallocate(size_t capacity) {
    auto bytes = std::make_unique_for_overwrite<char[]>(capacity + kPaddingBytes);
    std::copy_n(data(), size_, bytes.get());
    bytes_ = std::move(bytes);
    capacity_ = capacity;
    Resize(size_);
  }

  std::unique_ptr<char[]> bytes_;
  size_t size_ = 0;
  size_t capacity_ = 0;
};

}  // namespace millrace
