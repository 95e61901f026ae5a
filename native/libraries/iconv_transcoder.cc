#include <iconv.h>

#include <array>
#include <cerrno>
#include <cstdint>

#include "core/formats/common/transcoder.h"
#include "native/libraries/libraries.h"

namespace millrace {
namespace {

class IconvTranscoder final : public Transcoder {
 public:
  static std::unique_ptr<Transcoder> Open(const std::string& encoding) {
    // After a slash come iconv's own options, one of which hides faults.
    if (encoding.find('/') != std::string::npos) return nullptr;
    iconv_t handle = iconv_open("UTF-8", encoding.c_str());
    if (reinterpret_cast<intptr_t>(handle) == -1) return nullptr;
    return std::make_unique<IconvTranscoder>(handle);
  }

  explicit IconvTranscoder(iconv_t handle) : handle_(handle, iconv_close) {}

  std::string Convert(std::string_view bytes, bool ended) override {
    unfinished_ += bytes;
    char* next = unfinished_.data();
    size_t left = unfinished_.size();
    std::string text;
    while (left > 0) {
      const int error = Step(&next, &left, text);
      if (error == EINVAL && !ended) break;
      if (error == 0 || error == E2BIG) continue;
      text += kInvalid;
      if (left == 0) break;
      ++next;
      --left;
    }
    // A letter may be held back in case an accent follows.
    if (ended) Step(nullptr, nullptr, text);
    unfinished_.erase(0, unfinished_.size() - left);
    return text;
  }

  const std::string* unfinished() const override { return &unfinished_; }

 private:
  // Appends what one call gives, and returns its errno or 0.
  int Step(char** next, size_t* left, std::string& text) {
    char* out = room_.data();
    size_t free = room_.size();
    const int error = iconv(handle_.get(), next, left, &out, &free) == SIZE_MAX ? errno : 0;
    text.append(room_.data(), out);
    return error;
  }

  std::unique_ptr<void, int (*)(iconv_t)> handle_;
  std::string unfinished_;
  std::array<char, 32768> room_{};
};

}  // namespace

void TranscodeWithIconv() { Transcoder::SetFactory(IconvTranscoder::Open); }

}  // namespace millrace
