#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>

#include "core/base/json.h"

namespace millrace {

// Tells a file by its content, at little cost: it stands for the first `length` bytes by those
// at either end of them. It is stored.
struct FileFingerprint {
  static constexpr size_t kEndBytes = 1024;

  static FileFingerprint FromJson(const Json& json);
  Json ToJson() const;

  uint64_t length = 0;
  std::string hash;
};

// Follows the bytes read from a file, to give their FileFingerprint even if the file has since
// changed.
class FingerprintTracker {
 public:
  FingerprintTracker() = default;

  // As if the first `length` bytes of `file` had passed.
  template <typename File>
  FingerprintTracker(const File& file, uint64_t length) : length_(length) {
    const size_t count = std::min<uint64_t>(length, FileFingerprint::kEndBytes);
    head_ = file.Read(0, count);
    tail_ = length == count ? head_ : file.Read(length - count, count);
  }

  void Pass(std::string_view bytes);

  uint64_t length() const { return length_; }
  const std::string& head() const { return head_; }
  const std::string& tail() const { return tail_; }
  FileFingerprint fingerprint() const;

 private:
  uint64_t length_ = 0;
  std::string head_;
  std::string tail_;
};

}  // namespace millrace
