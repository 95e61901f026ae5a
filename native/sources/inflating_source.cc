#include <utility>
#include <vector>

#include "core/base/limits.h"
#include "native/base/inflater.h"
#include "native/sources/byte_source.h"

namespace millrace {
namespace {

class InflatingSource final : public ByteSource {
 public:
  InflatingSource(Codec codec, std::unique_ptr<ByteSource> compressed)
      : compressed_(std::move(compressed)), input_(kDecodeBytes), inflater_(codec) {}

  absl::StatusOr<size_t> Read(std::span<char> room) override {
    while (true) {
      MR_ASSIGN_OR_RETURN(const size_t inflated, inflater_.Inflate(room));
      if (inflated > 0) return inflated;
      MR_ASSIGN_OR_RETURN(const size_t count, compressed_->Read(input_));
      if (count == 0) break;
      inflater_.Give({input_.data(), count});
    }
    MR_RETURN_IF_ERROR(inflater_.CheckEnd());
    return 0;
  }

  bool Ready(std::chrono::milliseconds patience) override {
    return !inflater_.hungry() || compressed_->Ready(patience);
  }

 private:
  std::unique_ptr<ByteSource> compressed_;
  std::vector<char> input_;
  Inflater inflater_;
};

}  // namespace

std::unique_ptr<ByteSource> Inflated(Codec codec, std::unique_ptr<ByteSource> compressed) {
  return std::make_unique<InflatingSource>(codec, std::move(compressed));
}

}  // namespace millrace
