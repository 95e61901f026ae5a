#pragma once

#include <memory>
#include <span>
#include <string_view>

#include "core/base/status.h"

struct z_stream_s;

namespace millrace {

inline constexpr std::string_view kGzipMagic = "\x1F\x8B";

// Decompresses one gzip member after another, as `cat a.gz b.gz` makes, cut anywhere. It also
// reads zlib's format, which HTTP calls deflate.
class Inflater {
 public:
  Inflater();
  Inflater(const Inflater&) = delete;
  Inflater& operator=(const Inflater&) = delete;
  ~Inflater();

  // Whether it has used all that it was given.
  bool hungry() const;

  // Only when it is hungry. `compressed` must last until it is again.
  void Give(std::string_view compressed);

  // Returns how much of `room` it filled, which is nothing only if it is hungry.
  absl::StatusOr<size_t> Inflate(std::span<char> room);

  // Fails if the input cannot end here.
  absl::Status CheckEnd() const;

 private:
  std::unique_ptr<z_stream_s> stream_;
  bool output_pending_ = false;
};

}  // namespace millrace
