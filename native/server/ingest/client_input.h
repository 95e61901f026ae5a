// What posts, pushes and loads have in common.

#pragma once

#include <string_view>

#include "core/runtime/ingest/ingest_pipeline.h"
#include "core/runtime/stream_metrics.h"

namespace millrace {

// Stages `text`, with `edge` at its end. Throws for a fault, or once its rows pass their limit.
void DecodeInSteps(std::string_view text, Splitter::Edge edge, IngestPipeline& pipeline);

// What a writer is told of its input.
Json CountsOf(const StreamMetrics& metrics, const Schema& schema);

}  // namespace millrace
