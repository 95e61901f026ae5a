// An input's primer as the journal keeps it: in base64, or null if it has none.

#pragma once

#include <optional>
#include <string>

#include "absl/strings/escaping.h"
#include "core/runtime/ingest/ingest_pipeline.h"
#include "native/base/failure.h"

namespace millrace {

inline Json SaveReaderState(IngestPipeline& pipeline) {
  const std::optional<std::string> primer = pipeline.framer().ReaderState();
  return primer ? Json(absl::Base64Escape(*primer)) : Json();
}

// Returns whether there was one.
inline bool RestoreReaderState(const Json& saved, IngestPipeline& pipeline) {
  std::string primer;
  if (!saved.is_string() || !absl::Base64Unescape(saved.text(), &primer)) return false;
  Must(pipeline.framer().Resume(primer));
  return true;
}

}  // namespace millrace
