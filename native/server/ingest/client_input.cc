#include "native/server/ingest/client_input.h"

#include "native/base/clock.h"
#include "native/base/failure.h"

namespace millrace {

void DecodeInSteps(std::string_view text, Splitter::Edge edge, IngestPipeline& pipeline) {
  do {
    const std::string_view step = text.substr(0, pipeline.step_bytes());
    text.remove_prefix(step.size());
    Must(pipeline.Add(step, text.empty() ? edge : Splitter::Edge::kMore));
    if (pipeline.staged_bytes() > kMaxDecodedBodyBytes)
      throw Failure(
          LimitExceeded("its rows take more than the limit of 512 MiB; send it in parts"));
  } while (!text.empty());
}

Json CountsOf(const StreamMetrics& metrics, const Schema& schema) {
  Json counts = metrics.ToJson(schema).Without(
      {"evicted", "lostRows", "future", "batches", "unparsedBytes", "memoryBytes"});
  counts.Set("rows", metrics.counters[Counter::kRowsIn]);
  return counts;
}

}  // namespace millrace
