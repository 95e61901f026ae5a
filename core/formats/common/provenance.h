#pragma once

#include <algorithm>
#include <array>
#include <string>
#include <string_view>

#include "core/base/text/text.h"
#include "core/base/word.h"

namespace millrace {

// What is known of a record apart from its own fields. Each has a path that a column can read.
enum class Provenance : uint8_t { kFile, kTime, kStream, kContainer };
inline constexpr std::array<std::string_view, 4> kProvenancePaths = {"#file", "#time", "#stream",
                                                                     "#container"};
inline constexpr std::string_view kFilePath = kProvenancePaths[0];

inline bool IsProvenancePath(std::string_view path) {
  return std::ranges::find(kProvenancePaths, path) != kProvenancePaths.end();
}

// Each is empty if it is not known.
struct ProvenanceValues {
  friend bool operator==(const ProvenanceValues&, const ProvenanceValues&) = default;

  std::string_view& operator[](Provenance which) { return values[static_cast<size_t>(which)]; }
  std::string_view operator[](Provenance which) const { return values[static_cast<size_t>(which)]; }

  bool HasWriterOf(const ProvenanceValues& other) const {
    using enum Provenance;
    return (*this)[kContainer] == other[kContainer] && (*this)[kStream] == other[kStream];
  }

  std::array<std::string_view, kProvenancePaths.size()> values;
};

// The file that an input is, if it is one.
struct InputFile {
  // Archives and images give their files a time long before any log's, which says nothing.
  static InputFile Of(std::string_view name, double modified_ms) {
    constexpr double kYear2001Ms = 978'307'200'000;
    return {Excerpt(name, 3 * name.size()), modified_ms < kYear2001Ms ? kInfinity : modified_ms};
  }

  friend bool operator==(const InputFile&, const InputFile&) = default;

  std::string name;
  double modified_ms = kInfinity;
};

}  // namespace millrace
