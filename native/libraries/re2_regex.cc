#include "core/base/text/regex.h"
#include "native/libraries/libraries.h"
#include "re2/re2.h"

namespace millrace {
namespace {

class Re2Regex final : public Regex {
 public:
  static absl::StatusOr<std::unique_ptr<Regex>> Create(std::string_view pattern) {
    auto regex = std::make_unique<Re2Regex>(pattern);
    if (!regex->re2_.ok()) return BadOption(regex->re2_.error());
    return regex;
  }

  explicit Re2Regex(std::string_view pattern) : re2_(pattern, RE2::Quiet) {}

  size_t groups() const override { return re2_.NumberOfCapturingGroups(); }
  void SetText(std::string_view text) override { text_ = text; }

  bool Match(size_t start, bool whole, std::span<std::string_view> found) override {
    return re2_.Match(text_, start, text_.size(), whole ? RE2::ANCHOR_BOTH : RE2::UNANCHORED,
                      found.data(), static_cast<int>(found.size()));
  }

 private:
  RE2 re2_;
  std::string_view text_;
};

}  // namespace

void MatchWithRe2() { Regex::SetCompiler(Re2Regex::Create); }

}  // namespace millrace
