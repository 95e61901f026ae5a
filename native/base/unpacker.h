#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "native/base/inflater.h"

namespace millrace {

// Gives the text of an input that arrives in parts, cut anywhere, and is gzip or zstd if it starts
// as they do.
class Unpacker {
 public:
  // Before any part, says that the input is compressed however it starts.
  void ExpectCompressed(Codec codec);
  bool inflates() const { return inflater_.has_value(); }

  // Only once Next() has given nothing. `part` must last until it does again.
  void Give(std::string_view part);

  // More of the text, which lasts until the next call. Empty if it needs another part.
  absl::StatusOr<std::string_view> Next();

  // The last of the text. Fails if the input cannot end here.
  absl::StatusOr<std::string_view> Finish();

 private:
  bool undecided_ = true;
  std::string start_;  // Gathered while it could still be either.
  std::string_view plain_;
  std::optional<Inflater> inflater_;
  std::string inflated_;
};

// The text of a whole message, if it is compressed. One that only starts as such a message does is
// left to its format, which will count it as bad.
std::optional<std::string> Decompressed(std::string_view message);

}  // namespace millrace
