#pragma once

#include <vector>

#include "core/runtime/stream_spec.h"
#include "native/cli/query_options.h"
#include "native/sources/source.h"

namespace millrace {

struct UiTable {
  StreamSpec spec;
  std::vector<SourcePtr> sources;
};

// The tables that the arguments of `millrace ui` make. Sources that have one name share one.
absl::StatusOr<std::vector<UiTable>> ReadUiTables(QueryOptions options);

}  // namespace millrace
