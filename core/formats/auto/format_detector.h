// Tells an input's format from its first bytes.

#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "core/formats/common/decode_spec.h"

namespace millrace {

class FormatDetector {
 public:
  // How much an answer is wanted.
  enum class Need : uint8_t {
    kIfCertain,  // More is coming.
    kIfClear,    // Rows are waited for.
    kGuess,      // The input was lost, so it is no fault of its own that nothing fits.
    kAnswer,
  };

  // Its `format` is null while there is no answer.
  struct Finding {
    const Format* format = nullptr;
    bool skip_prefix = false;
  };

  // Considers only the formats that take all the options which `spec` has. That must outlive this.
  explicit FormatDetector(const DecodeSpec& spec);

  // Looks at no more than kFormatSearchBytes of `start`, and always answers once it has so many.
  absl::StatusOr<Finding> Detect(std::string_view start, Need need) const;

 private:
  Finding Recognise(std::string_view text, bool is_final, bool is_wrapped) const;
  bool Allows(const Format* format) const;
  bool Suits(const Format& format, Format::Fit fit, bool is_final) const;
  bool IsMeantAsLog(const Format& format, std::string_view text, bool has_prefixes) const;
  absl::StatusOr<Finding> DetectText(PaddedBuffer text, Need need) const;

  FormatOptions given_;
  const DecodeSpec& spec_;
  std::vector<std::string_view> named_;  // The fields that its columns start at.
  std::vector<const Format*> candidates_;
};

}  // namespace millrace
