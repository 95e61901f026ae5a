#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "core/base/padded_buffer.h"
#include "core/formats/common/morsel.h"

namespace millrace {

// Gets a binary input's dictionaries to each worker that its morsels are dealt to. It keeps
// a copy of those in force, and a worker catches up when its turn comes.
class DictionaryRelay {
 public:
  using SharedBuffers = std::vector<std::shared_ptr<const PaddedBuffer>>;

  // `morsels` are the next of the input, and are going to `worker`. Puts in front of them
  // the dictionaries that it has missed, which last as long as what is returned.
  SharedBuffers Route(size_t worker, std::vector<Morsel>& morsels);

  // Whether the input has had no dictionary.
  bool empty() const { return last_serial_ == 0; }

  // For a worker that has been replaced.
  void Forget(size_t worker);

 private:
  struct Part {
    uint64_t serial;
    std::string note;
    std::shared_ptr<const PaddedBuffer> bytes;
    const Format* format;
    bool needs_codecs;
  };

  std::vector<std::vector<Part>> parts_;  // For each column, since it was last replaced.
  uint64_t last_serial_ = 0;
  std::vector<uint64_t> seen_;  // The last serial, by worker.
};

}  // namespace millrace
