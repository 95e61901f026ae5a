#include "native/base/inflater.h"

#define ZLIB_CONST
#include <zlib.h>

#include "absl/strings/ascii.h"

namespace millrace {

Inflater::Inflater() : stream_(std::make_unique<z_stream>()) {
  constexpr int kGzipOrZlibWrapper = 32;
  inflateInit2(stream_.get(), MAX_WBITS + kGzipOrZlibWrapper);
}

Inflater::~Inflater() { inflateEnd(stream_.get()); }

bool Inflater::hungry() const { return stream_->avail_in == 0 && !output_pending_; }

void Inflater::Give(std::string_view compressed) {
  stream_->next_in = reinterpret_cast<const Bytef*>(compressed.data());
  stream_->avail_in = static_cast<uInt>(compressed.size());
}

absl::StatusOr<size_t> Inflater::Inflate(std::span<char> room) {
  z_stream& stream = *stream_;
  stream.next_out = reinterpret_cast<Bytef*>(room.data());
  stream.avail_out = static_cast<uInt>(room.size());
  while (stream.avail_out == room.size() && !hungry()) {
    // Tapes and shells leave padding after a member.
    if (stream.total_in == 0 && (*stream.next_in == 0 || absl::ascii_isspace(*stream.next_in))) {
      ++stream.next_in;
      --stream.avail_in;
      continue;
    }
    const int result = inflate(&stream, Z_NO_FLUSH);
    output_pending_ = result == Z_OK && stream.avail_out == 0;
    if (result == Z_STREAM_END) {
      inflateReset(&stream);
    } else if (result != Z_OK && result != Z_BUF_ERROR) {
      return BadInput("the gzip data is damaged: ",
                      stream.msg != nullptr ? stream.msg : zError(result));
    }
  }
  return room.size() - stream.avail_out;
}

absl::Status Inflater::CheckEnd() const {
  return stream_->total_in > 0 ? BadInput("the gzip data is cut short") : absl::OkStatus();
}

}  // namespace millrace
