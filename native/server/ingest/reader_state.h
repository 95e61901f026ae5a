// An input's reader state as the journal keeps it: in base64, or null if it has none.

#pragma once

#include <optional>
#include <string>

#include "absl/strings/escaping.h"
#include "core/runtime/ingest/ingest_pipeline.h"
#include "native/base/failure.h"

namespace millrace {

inline Json SaveReaderState(IngestPipeline& pipeline) {
  const std::optional<std::string> reader_state = pipeline.framer().ReaderState();
  return reader_state ? Json(absl::Base64Escape(*reader_state)) : Json();
}

// Returns whether there was one.
inline bool RestoreReaderState(const Json& saved, IngestPipeline& pipeline) {
  std::string reader_state;
  if (!saved.is_string() || !absl::Base64Unescape(saved.text(), &reader_state)) return false;
  Must(pipeline.framer().Resume(reader_state));
  return true;
}

}  // namespace millrace
