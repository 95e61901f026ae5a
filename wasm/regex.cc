// Has the module of regex/regex_module.cc serve regular expressions, through web/src/regex.ts.

#include "core/base/text/regex.h"

#include <emscripten/em_js.h>

#include <cstdint>
#include <vector>

#include "absl/base/no_destructor.h"
#include "wasm/bridge.h"

// These two are called for each row, which Embind is too slow for.
// clang-format off
EM_JS_DEPS(millrace_regex, "$Emval");
EM_JS(void, millrace_regex_set_text, (emscripten::EM_VAL re2, const char* text, size_t size), {
  Emval.toValue(re2).setText(HEAPU8, text >>> 0, size);
});
EM_JS(bool, millrace_regex_match,
      (emscripten::EM_VAL re2, int regex, size_t start, bool whole, int32_t* spans, size_t count), {
  return Emval.toValue(re2).match(regex, start, whole, HEAP32, spans >>> 2, count);
});
// clang-format on

namespace millrace::wasm {
namespace {

val& Re2() {
  static absl::NoDestructor<val> re2;
  return *re2;
}

class HostRegex final : public Regex {
 public:
  static absl::StatusOr<std::unique_ptr<Regex>> Create(std::string_view pattern) {
    auto regex = std::make_unique<HostRegex>(pattern);
    if (regex->groups_ < 0) return BadOption(Re2().call<std::string>("fault", regex->handle_));
    return regex;
  }

  explicit HostRegex(std::string_view pattern) {
    HostRegex::SetText(pattern);
    handle_ = Re2().call<int>("compile");
    groups_ = Re2().call<int>("groups", handle_);
  }
  ~HostRegex() override { Re2().call<void>("release", handle_); }

  size_t groups() const override { return groups_; }

  void SetText(std::string_view text) override {
    text_ = text;
    millrace_regex_set_text(Re2().as_handle(), text.data(), text.size());
  }

  bool Match(size_t start, bool whole, std::span<std::string_view> found) override {
    spans_.resize(2 * found.size());
    if (!millrace_regex_match(Re2().as_handle(), handle_, start, whole, spans_.data(),
                              found.size()))
      return false;
    for (size_t i = 0; i < found.size(); ++i)
      found[i] =
          spans_[2 * i] < 0 ? std::string_view() : text_.substr(spans_[2 * i], spans_[(2 * i) + 1]);
    return true;
  }

 private:
  int handle_ = 0;
  int groups_ = 0;
  std::string_view text_;
  std::vector<int32_t> spans_;
};

void AttachRe2(const val& re2) {
  Re2() = re2;
  Regex::SetCompiler(HostRegex::Create);
}

}  // namespace

EMSCRIPTEN_BINDINGS(regex) { emscripten::function("attachRe2(re2)", &AttachRe2); }

}  // namespace millrace::wasm
