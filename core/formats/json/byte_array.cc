#include "core/formats/json/byte_array.h"

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "core/base/text/text.h"

namespace millrace {

std::optional<std::string> TextOfByteArray(std::string_view value) {
  if (!value.starts_with('[')) return std::nullopt;
  std::string bytes;
  for (const std::string_view number : absl::StrSplit(value.substr(1, value.size() - 2), ',')) {
    uint32_t byte = 0;
    if (!absl::SimpleAtoi(number, &byte) || byte > UINT8_MAX) return std::nullopt;
    bytes += static_cast<char>(byte);
  }
  return ToValidUtf8(bytes);
}

}  // namespace millrace
