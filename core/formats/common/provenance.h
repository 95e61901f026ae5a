#pragma once

#include <algorithm>
#include <array>
#include <string>
#include <string_view>

#include "core/base/archive.h"
#include "core/base/text/text.h"
#include "core/base/word.h"
#include "core/vector/type.h"

namespace millrace {

// What is known of a record apart from its own fields. Each has a path that a column can read.
enum class Provenance : uint8_t { kFile, kTime, kStream, kContainer, kSubject, kKey };
inline constexpr std::array<std::string_view, 6> kProvenancePaths = {
    "#file", "#time", "#stream", "#container", "#subject", "#key"};
inline constexpr std::string_view kFilePath = kProvenancePaths[0];

inline bool IsProvenancePath(std::string_view path) {
  return std::ranges::find(kProvenancePaths, path) != kProvenancePaths.end();
}

inline Type TypeOfProvenance(std::string_view path) {
  return path == "#time" ? Type::kDate : Type::kCategory;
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
  bool is_of_message = false;  // What a broker says, no record may say otherwise.
};

// The file that an input is, if it is one.
struct InputFile {
  // Archives and images give their files a time long before any log's, which says nothing.
  static InputFile Of(std::string_view name, double modified_ms) {
    constexpr double kYear2001Ms = 978'307'200'000;
    return {ToValidUtf8(name), modified_ms < kYear2001Ms ? kInfinity : modified_ms};
  }

  friend bool operator==(const InputFile&, const InputFile&) = default;

  std::string name;
  double modified_ms = kInfinity;
};

// One of a broker's messages. What the broker does not say of it is empty or missing.
struct BrokerMessage {
  // What its columns can read.
  struct Metadata {
    std::string subject;
    std::string key;
    std::string time;
    MR_FIELDS(subject, key, time)
  };

  std::string_view body;
  std::string_view subject;
  std::string_view key;
  double time = kMissing;
};

}  // namespace millrace
