#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "core/base/status.h"

namespace millrace {

// Converts text of one encoding, cut anywhere, to UTF-8. What is not in that encoding becomes
// kInvalid, which is not UTF-8 either, and so spoils just its own line.
class Transcoder {
 public:
  static constexpr std::string_view kInvalid = "\xFF";

  // Gives null for a name that the host's library does not know.
  using Factory = std::unique_ptr<Transcoder> (*)(const std::string& encoding);

  // A host calls this once, before it starts any thread.
  static void SetFactory(Factory factory);

  // Returns BadOption for an unknown name.
  static absl::StatusOr<std::unique_ptr<Transcoder>> Create(const std::string& encoding);

  virtual ~Transcoder() = default;

  // A character that is cut short waits for the next call, unless the input has `ended`.
  virtual std::string Convert(std::string_view bytes, bool ended) = 0;

  // The bytes that wait so, or null if a new transcoder could not go on from them.
  virtual const std::string* unfinished() const { return nullptr; }
};

}  // namespace millrace
