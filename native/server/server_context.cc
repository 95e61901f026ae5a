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
      inputs_(CoreCount()),
      stores_(std::clamp<size_t>(config_.streams.size(), 1, CoreCount())),
      flows_(Must(Host::Create({.context = &front_.context()}))) {
  std::random_device random;
  run_ = absl::StrCat(absl::Hex(random(), absl::kZeroPad8), absl::Hex(random(), absl::kZeroPad8));
}

std::string ServerContext::NewGeneration() { return absl::StrCat(run_, "-", ++generations_); }

void ServerContext::Halt() {
  front_.Stop();
  for (Loop& loop : inputs_) loop.Stop();
  for (Loop& loop : stores_) loop.Stop();
  journal_.Leave();
}

}  // namespace millrace
