#pragma once

#include <memory>
#include <span>
#include <string_view>

#include "core/base/codecs.h"
#include "core/base/status.h"

namespace millrace {

// Decompresses one gzip member or zstd frame after another, as `cat a.gz b.gz` makes, cut anywhere.
// As gzip it also reads zlib's format, which HTTP calls deflate.
class Inflater {
 public:
  class Library;

  explicit Inflater(Codec codec);
  ~Inflater();

  // Whether it has used all that it was given.
  bool hungry() const { return input_.empty() && !output_pending_; }

  // Only when it is hungry. `compressed` must last until it is again.
  void Give(std::string_view compressed) { input_ = compressed; }

  // Returns how much of `room` it filled, which is nothing only if it is hungry.
  absl::StatusOr<size_t> Inflate(std::span<char> room);

  // Fails if the input cannot end here.
  absl::Status CheckEnd() const;

 private:
  std::unique_ptr<Library> library_;
  std::string_view input_;
  bool output_pending_ = false;
  bool is_in_frame_ = false;
};

}  // namespace millrace
