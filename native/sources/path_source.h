#pragma once

#include "native/sources/source.h"

namespace millrace {

// A file or a glob, whole or followed. On the command line it may also be a pipe, or "-" for
// standard input.
absl::StatusOr<SourcePtr> CreatePathSource(const SourceSpec& spec);

}  // namespace millrace
