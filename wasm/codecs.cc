// Has web/src/codecs/blocks.ts serve the core.

#include "core/base/codecs.h"

#include "absl/base/no_destructor.h"
#include "wasm/bridge.h"

namespace millrace::wasm {
namespace {

class HostCodecs final : public Codecs {
 public:
  explicit HostCodecs(val codecs) : codecs_(std::move(codecs)) {}

  bool Decompress(Codec codec, std::string_view packed, std::span<char> out) const override {
    return codecs_.call<bool>("decompress", static_cast<int>(codec), BytesView{packed},
                              BytesView{{out.data(), out.size()}});
  }

  // Embind copies a Uint8Array into a std::string as it is.
  std::string CompressWithSnappy(std::string_view bytes) const override {
    return codecs_.call<std::string>("compressWithSnappy", BytesView{bytes});
  }

  uint32_t Crc32(std::string_view bytes) const override {
    return static_cast<uint32_t>(codecs_.call<int32_t>("crc32", BytesView{bytes}));
  }

 private:
  val codecs_;
};

// Only the first call counts.
void AttachCodecs(const val& codecs) {
  static const absl::NoDestructor<HostCodecs> kCodecs(codecs);
  Codecs::Set(kCodecs.get());
}

}  // namespace

EMSCRIPTEN_BINDINGS(codecs) { emscripten::function("attachCodecs(codecs)", &AttachCodecs); }

}  // namespace millrace::wasm
