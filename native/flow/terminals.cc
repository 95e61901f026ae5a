#include "native/flow/terminals.h"

#include "native/flow/launch.h"

namespace millrace {

void FlowHandle::RequestClose() const { launch_->Tell(flow::EventKind::kStop); }

absl::Status FlowHandle::Close() const {
  RequestClose();
  launch_->AwaitSettled();
  const std::vector<absl::Status> errors = cleanup_errors();
  return errors.empty() ? absl::OkStatus() : errors.front();
}

bool FlowHandle::done() const { return launch_->settled(); }

std::vector<absl::Status> FlowHandle::cleanup_errors() const { return launch_->cleanup_errors(); }

Json FlowHandle::status() const { return launch_->Status(); }

}  // namespace millrace
