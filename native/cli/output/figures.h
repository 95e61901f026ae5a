// Counts and sizes for people to read.

#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"

namespace millrace {

inline std::string Counted(uint64_t count, std::string_view noun) {
  return absl::StrCat(count, " ", noun, count == 1 ? "" : "s");
}

// Three digits and a prefix, as in "12.3M". `gap` goes before the prefix.
inline std::string Roughly(double count, std::string_view gap = "") {
  constexpr std::string_view kPrefixes[] = {"", "k", "M", "G", "T"};
  size_t prefix = 0;
  for (; count >= 999.5 && prefix + 1 < std::size(kPrefixes); ++prefix) count /= 1000;
  return absl::StrFormat("%.3g%s%s", count, gap, kPrefixes[prefix]);
}

}  // namespace millrace
