// The stages that run no callback. Each is described in docs/reference/flows.md.

#pragma once

#include <memory>

#include "core/flow/node.h"
#include "core/flow/plan.h"

namespace millrace::flow {

// Any of them, or the part of chunkBy that follows its callback.
std::unique_ptr<Node> CreateBarrier(Run& run, uint32_t place, const Step& step);

// Passes items on unchanged, but through the queue, which cuts a long flow's calls short.
std::unique_ptr<Node> CreateRelay(Run& run);

// timeout, debounce and throttle.
std::unique_ptr<Node> CreateTimedStage(Run& run, uint32_t place, const Step& step);

std::unique_ptr<Node> CreateMerge(Run& run, uint32_t place);

}  // namespace millrace::flow
