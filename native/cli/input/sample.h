#pragma once

#include <memory>

#include "core/formats/common/inference/inference.h"
#include "native/sources/byte_source.h"

namespace millrace {

struct Sampled {
  Inference inference;
  std::unique_ptr<ByteSource> source;  // From its start again.
};

// Takes more of the source until it shows a record, since one may be very long. With
// `hurry`, a slow source is not waited for once it has shown one.
absl::StatusOr<Sampled> SampleSource(std::unique_ptr<ByteSource> source, const FormatOptions& given,
                                     bool hurry);

}  // namespace millrace
