#pragma once

#include "native/sources/source.h"

namespace millrace {

// Takes any number of TCP senders, each an input of its own.
absl::StatusOr<SourcePtr> CreateListenSource(const SourceSpec& spec);

// Reads the HOST:PORT of a configuration's `listen`.
absl::StatusOr<Endpoint> ReadListen(std::string_view scheme, std::string_view address);

}  // namespace millrace
