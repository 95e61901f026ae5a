#include "native/base/inflater.h"

#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "absl/strings/ascii.h"

namespace millrace {

class Inflater::Library {
 public:
  virtual ~Library() = default;
  virtual std::string_view name() const = 0;

  // Takes what it can off the front of both. Returns whether a member or frame has ended.
  virtual absl::StatusOr<bool> Step(std::string_view& input, std::span<char>& room) = 0;
};

namespace {

class Zlib final : public Inflater::Library {
 public:
  Zlib() {
    constexpr int kGzipOrZlibWrapper = 32;
    inflateInit2(&stream_, MAX_WBITS + kGzipOrZlibWrapper);
  }
  Zlib(const Zlib&) = delete;
  ~Zlib() override { inflateEnd(&stream_); }

  std::string_view name() const override { return "gzip"; }

  absl::StatusOr<bool> Step(std::string_view& input, std::span<char>& room) override {
    stream_.next_in = reinterpret_cast<const Bytef*>(input.data());
    stream_.avail_in = static_cast<uInt>(input.size());
    stream_.next_out = reinterpret_cast<Bytef*>(room.data());
    stream_.avail_out = static_cast<uInt>(room.size());
    const int result = inflate(&stream_, Z_NO_FLUSH);
    input.remove_prefix(input.size() - stream_.avail_in);
    room = room.last(stream_.avail_out);
    if (result == Z_STREAM_END) return inflateReset(&stream_) == Z_OK;
    if (result == Z_OK || result == Z_BUF_ERROR) return false;
    return BadInput("the gzip data is damaged: ",
                    stream_.msg != nullptr ? stream_.msg : zError(result));
  }

 private:
  z_stream stream_ = {};
};

// The library refuses a window of more than 128 MiB.
class Zstd final : public Inflater::Library {
 public:
  std::string_view name() const override { return "zstd"; }

  absl::StatusOr<bool> Step(std::string_view& input, std::span<char>& room) override {
    ZSTD_inBuffer in = {input.data(), input.size(), 0};
    ZSTD_outBuffer out = {room.data(), room.size(), 0};
    const size_t result = ZSTD_decompressStream(context_.get(), &out, &in);
    input.remove_prefix(in.pos);
    room = room.subspan(out.pos);
    if (ZSTD_getErrorCode(result) == ZSTD_error_frameParameter_windowTooLarge)
      return LimitExceeded(
          "the zstd data has a window past the limit of 128 MiB; decompress it first");
    if (ZSTD_isError(result))
      return BadInput("the zstd data is damaged: ", ZSTD_getErrorName(result));
    return result == 0;
  }

 private:
  std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context_{ZSTD_createDCtx(), ZSTD_freeDCtx};
};

}  // namespace

Inflater::Inflater(Codec codec) {
  if (codec == Codec::kZstd) {
    library_ = std::make_unique<Zstd>();
  } else {
    library_ = std::make_unique<Zlib>();
  }
}

Inflater::~Inflater() = default;

absl::StatusOr<size_t> Inflater::Inflate(std::span<char> room) {
  std::span<char> rest = room;
  while (rest.size() == room.size() && !hungry()) {
    // Tapes and shells leave padding after a member.
    if (!is_in_frame_ && (input_.front() == '\0' || absl::ascii_isspace(input_.front()))) {
      input_.remove_prefix(1);
      continue;
    }
    MR_ASSIGN_OR_RETURN(const bool has_ended, library_->Step(input_, rest));
    is_in_frame_ = !has_ended;
    output_pending_ = is_in_frame_ && rest.empty();
  }
  return room.size() - rest.size();
}

absl::Status Inflater::CheckEnd() const {
  return is_in_frame_ ? BadInput("the ", library_->name(), " data is cut short") : absl::OkStatus();
}

}  // namespace millrace
