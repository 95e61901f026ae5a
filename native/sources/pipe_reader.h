#pragma once

#include <string>
#include <utility>

#include "native/sources/source.h"

namespace millrace {

// Reads what may block, such as a pipe or a terminal, on a thread of its own. Such a read cannot be
// interrupted, so that thread may outlive this.
class PipeReader final : public SourceReader {
 public:
  // `path` is as ByteSource::Open() takes it.
  explicit PipeReader(std::string path) : path_(std::move(path)) {}

  Task<> Read(SourceSink& sink, std::stop_token stop) override;

 private:
  std::string path_;
};

}  // namespace millrace
