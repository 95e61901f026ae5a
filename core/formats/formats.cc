// The registry of formats. To add one, define its Format in a folder of its own, and list it here.

#include "core/formats/common/format.h"

// clang-format off
#define MILLRACE_FORMATS(X) \
  X(kNdjsonFormat)          \
  X(kJsonFormat)            \
  X(kAccessFormat)          \
  X(kSyslogFormat)          \
  X(kLogfmtFormat)          \
  X(kCsvFormat)             \
  X(kTextFormat)            \
  X(kVectroFormat)          \
  X(kArrowFormat)           \
  X(kFeatherFormat)         \
  X(kParquetFormat)         \
  X(kAutoFormat)
// clang-format on

namespace millrace {

#define MILLRACE_DECLARE(format) extern const Format format;  // NOLINT(bugprone-macro-parentheses)
MILLRACE_FORMATS(MILLRACE_DECLARE)

std::span<const Format* const> Format::All() {
#define MILLRACE_ADDRESS(format) &(format),
  static constexpr const Format* kAll[] = {MILLRACE_FORMATS(MILLRACE_ADDRESS)};
  return kAll;
}

}  // namespace millrace
