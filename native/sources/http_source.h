#pragma once

#include "native/sources/source.h"

namespace millrace {

// A download, a streamed body or server-sent events.
absl::StatusOr<SourcePtr> CreateHttpSource(const SourceSpec& spec);

}  // namespace millrace
