// Has TextDecoder serve the option `encoding`.

#include "core/formats/common/transcoder.h"

#include <emscripten/em_js.h>

#include <cstdint>
#include <memory>

#include "absl/strings/str_replace.h"
#include "wasm/bridge.h"

// An unknown name throws, which must not unwind C++ frames.
// clang-format off
EM_JS_DEPS(millrace_transcoder, "$Emval");
EM_JS(emscripten::EM_VAL, millrace_text_decoder, (emscripten::EM_VAL name), {
  try {
    return Emval.toHandle(new TextDecoder(Emval.toValue(name)));
  } catch (error) {
    return Emval.toHandle(null);
  }
});
// clang-format on

namespace millrace::wasm {
namespace {

class HostTranscoder final : public Transcoder {
 public:
  static std::unique_ptr<Transcoder> Open(const std::string& encoding) {
    const val name(encoding);
    val decoder = val::take_ownership(millrace_text_decoder(name.as_handle()));
    if (decoder.isNull()) return nullptr;
    return std::make_unique<HostTranscoder>(std::move(decoder));
  }

  explicit HostTranscoder(val decoder) : decoder_(std::move(decoder)) {}

  std::string Convert(std::string_view bytes, bool ended) override {
    // Even the last bytes are streamed: some versions of Node otherwise read Windows-1252 as
    // Latin-1.
    val options = val::object();
    options.set("stream", true);
    const val view(emscripten::typed_memory_view(bytes.size(),
                                                 reinterpret_cast<const uint8_t*>(bytes.data())));
    std::string text = ToUtf8(decoder_.call<val>("decode", view, options));
    if (ended) text += ToUtf8(decoder_.call<val>("decode"));
    return text;
  }

 private:
  // Embind copies a Uint8Array into a std::string as it is.
  std::string ToUtf8(const val& text) const {
    return absl::StrReplaceAll(encoder_.call<val>("encode", text).as<std::string>(),
                               {{"\uFFFD", kInvalid}});
  }

  val decoder_;
  val encoder_ = val::global("TextEncoder").new_();
};

}  // namespace

EMSCRIPTEN_BINDINGS(transcoder) { Transcoder::SetFactory(HostTranscoder::Open); }

}  // namespace millrace::wasm
