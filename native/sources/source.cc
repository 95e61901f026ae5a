#include "native/sources/source.h"

namespace millrace {

Task<> AddInSteps(std::string_view bytes, SourceSink& sink) {
  while (!bytes.empty()) {
    const std::string_view step = bytes.substr(0, sink.step_bytes());
    sink.Add(step);
    bytes.remove_prefix(step.size());
    co_await sink.Room();
  }
}

}  // namespace millrace
