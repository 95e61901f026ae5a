#include "native/server/server_context.h"

#include <algorithm>
#include <random>
#include <utility>

namespace millrace {
namespace {

size_t CoreCount() { return std::max(1U, std::thread::hardware_concurrency()); }

}  // namespace

ServerContext::ServerContext(Config config)
    : config_(std::move(config)),
      journal_(config_.data),
      engine_(
          {static_cast<uint32_t>(config_.workers > 0 ? config_.workers
                                                     : std::min<size_t>(CoreCount(), kMaxWorkers)),
           config_.memory_bytes},
          [this](runtime::Event& event) {
            const std::scoped_lock lock(observers_mutex_);
            if (const auto found = observers_.find(event.id); found != observers_.end())
              found->second(event);
          }),
      inputs_(CoreCount()),
      stream_loops_(std::clamp<size_t>(config_.streams.size(), 1, CoreCount())),
      flows_(Must(Host::Create({.context = &front_.context()}))) {
  std::random_device random;
  run_ = absl::StrCat(absl::Hex(random(), absl::kZeroPad8), absl::Hex(random(), absl::kZeroPad8));
}

std::string ServerContext::NewGeneration() { return absl::StrCat(run_, "-", ++generations_); }

void ServerContext::Observe(runtime::Id id, ThreadedEngine::Observer observer) {
  const std::scoped_lock lock(observers_mutex_);
  observers_.erase(id);
  if (observer) observers_[id] = std::move(observer);
}

void ServerContext::Halt() {
  front_.Stop();
  for (Loop& loop : inputs_) loop.Stop();
  for (Loop& loop : stream_loops_) loop.Stop();
  answer_loop_.Stop();
  engine_.Stop();
  journal_.Leave();
}

}  // namespace millrace
