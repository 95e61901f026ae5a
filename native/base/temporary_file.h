#pragma once

#include <string_view>

#include "native/base/descriptor.h"

namespace millrace {

// A file in TMPDIR that has no name, and may take half of the disk's free space.
class TemporaryFile {
 public:
  // Whether it may grow to `size`. The first call makes it.
  bool HasRoom(uint64_t size);

  // Any thread may call this, within the room that it has.
  bool Write(uint64_t offset, std::string_view bytes) const;

  int get() const { return file_.get(); }
  Descriptor Release() && { return std::move(file_); }

 private:
  Descriptor file_;
  uint64_t most_bytes_ = 0;
};

}  // namespace millrace
