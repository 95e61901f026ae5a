#include "native/base/block_codecs.h"

#define ZLIB_CONST
#include <lz4.h>
#include <lz4frame.h>
#include <snappy.h>
#include <zlib.h>
#include <zstd.h>

#include <memory>

#include "absl/base/no_destructor.h"
#include "native/base/inflater.h"

namespace millrace {
namespace {

bool InflateBlock(std::string_view packed, std::span<char> out) {
  Inflater inflater(Codec::kGzip);
  inflater.Give(packed);
  // A byte beyond shows whether there is more than there should be.
  char surplus = 0;
  while (true) {
    const absl::StatusOr<size_t> count =
        inflater.Inflate(out.empty() ? std::span(&surplus, 1) : out);
    if (!count.ok() || *count > out.size()) return false;
    if (*count == 0) return out.empty() && inflater.CheckEnd().ok();
    out = out.subspan(*count);
  }
}

bool DecompressLz4Frame(std::string_view packed, std::span<char> out) {
  LZ4F_dctx* made = nullptr;
  if (LZ4F_isError(LZ4F_createDecompressionContext(&made, LZ4F_VERSION))) return false;
  const std::unique_ptr<LZ4F_dctx, decltype(&LZ4F_freeDecompressionContext)> context(
      made, LZ4F_freeDecompressionContext);
  size_t taken = packed.size();
  size_t given = out.size();
  return LZ4F_decompress(made, out.data(), &given, packed.data(), &taken, nullptr) == 0 &&
         given == out.size();
}

bool DecompressZstd(std::string_view packed, std::span<char> out) {
  thread_local const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context(ZSTD_createDCtx(),
                                                                                  ZSTD_freeDCtx);
  return ZSTD_decompressDCtx(context.get(), out.data(), out.size(), packed.data(), packed.size()) ==
         out.size();
}

bool DecompressSnappy(std::string_view packed, std::span<char> out) {
  size_t size = 0;
  return snappy::GetUncompressedLength(packed.data(), packed.size(), &size) && size == out.size() &&
         snappy::RawUncompress(packed.data(), packed.size(), out.data());
}

class BlockCodecs final : public Codecs {
 public:
  bool Decompress(Codec codec, std::string_view packed, std::span<char> out) const override {
    switch (codec) {
      case Codec::kSnappy: return DecompressSnappy(packed, out);
      case Codec::kGzip: return InflateBlock(packed, out);
      case Codec::kZstd: return DecompressZstd(packed, out);
      case Codec::kLz4Frame: return DecompressLz4Frame(packed, out);
      case Codec::kLz4Block: break;
    }
    return LZ4_decompress_safe(packed.data(), out.data(), static_cast<int>(packed.size()),
                               static_cast<int>(out.size())) == std::ssize(out);
  }

  std::string CompressWithSnappy(std::string_view bytes) const override {
    std::string packed;
    snappy::Compress(bytes.data(), bytes.size(), &packed);
    return packed;
  }

  uint32_t Crc32(std::string_view bytes) const override {
    return crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
  }
};

}  // namespace

const Codecs& LibraryCodecs() {
  static const absl::NoDestructor<BlockCodecs> kCodecs;
  return *kCodecs;
}

std::string ZstdFrameOf(std::string_view bytes) {
  std::string frame(ZSTD_compressBound(bytes.size()), '\0');
  frame.resize(ZSTD_compress(frame.data(), frame.size(), bytes.data(), bytes.size(),
                             /*compressionLevel=*/1));
  return frame;
}

}  // namespace millrace
