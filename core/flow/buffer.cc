#include "core/flow/buffer.h"

#include <utility>

namespace millrace::flow {

bool Buffer::Add(Value item) {
  using enum BufferSpec::Overflow;
  if (ending_) return false;
  if (full()) {
    if (spec_.overflow == kError) {
      const std::string message =
          absl::StrCat("a buffer of ", spec_.capacity,
                       " items overflowed; read it faster, or set its 'capacity' or 'overflow'");
      End({Reason::kFailed, machine_.NewError(WithCode("ASYNC_STREAM_OVERFLOW", message))});
    }
    dropped += spec_.overflow == kDropNewest || spec_.overflow == kDropOldest;
    if (spec_.overflow != kDropOldest) return false;
    items_.erase(items_.begin() + awaited_);
  }
  items_.push_back(std::move(item));
  return true;
}

Value Buffer::Take() {
  Value item = std::move(items_.front());
  items_.pop_front();
  awaited_ = false;
  return item;
}

}  // namespace millrace::flow
