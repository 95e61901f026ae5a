#include <zlib.h>

#include <utility>
#include <vector>

#include "core/base/limits.h"
#include "native/io/source.h"

namespace millrace {
namespace {

// Reads one gzip member after another, as `cat a.gz b.gz` makes.
class GzipSource final : public Source {
 public:
  explicit GzipSource(std::unique_ptr<Source> compressed)
      : compressed_(std::move(compressed)), input_(kDecodeBytes) {
    constexpr int kGzipWrapper = 16;
    inflateInit2(&stream_, MAX_WBITS + kGzipWrapper);
  }
  GzipSource(const GzipSource&) = delete;
  GzipSource& operator=(const GzipSource&) = delete;
  ~GzipSource() override { inflateEnd(&stream_); }

  absl::StatusOr<size_t> Read(std::span<char> room) override {
    stream_.next_out = reinterpret_cast<Bytef*>(room.data());
    stream_.avail_out = static_cast<uInt>(room.size());
    while (stream_.avail_out == room.size()) {
      if (stream_.avail_in == 0 && !output_pending_) {
        MR_ASSIGN_OR_RETURN(stream_.avail_in, compressed_->Read(input_));
        stream_.next_in = reinterpret_cast<Bytef*>(input_.data());
        if (stream_.avail_in == 0 && stream_.total_in > 0)
          return BadInput("the gzip data is cut short");
        if (stream_.avail_in == 0) return 0;
      }
      if (stream_.total_in == 0 && *stream_.next_in == 0) {  // Padding after a member.
        ++stream_.next_in;
        --stream_.avail_in;
        continue;
      }
      const int result = inflate(&stream_, Z_NO_FLUSH);
      output_pending_ = result == Z_OK && stream_.avail_out == 0;
      if (result == Z_STREAM_END) {
        inflateReset(&stream_);
      } else if (result != Z_OK && result != Z_BUF_ERROR) {
        return BadInput("the gzip data is damaged: ",
                        stream_.msg != nullptr ? stream_.msg : zError(result));
      }
    }
    return room.size() - stream_.avail_out;
  }

  bool Ready(std::chrono::milliseconds patience) override {
    return stream_.avail_in > 0 || output_pending_ || compressed_->Ready(patience);
  }

 private:
  std::unique_ptr<Source> compressed_;
  std::vector<char> input_;
  z_stream stream_{};
  bool output_pending_ = false;
};

}  // namespace

std::unique_ptr<Source> Gunzip(std::unique_ptr<Source> compressed) {
  return std::make_unique<GzipSource>(std::move(compressed));
}

}  // namespace millrace
