#include "native/server/server_context.h"

#include <algorithm>
#include <utility>

namespace millrace {
namespace {

size_t CoreCount() { return std::max(1U, std::thread::hardware_concurrency()); }

}  // namespace

ServerContext::ServerContext(Config config, Peers* peers)
    : config_(std::move(config)),
      peers_(peers),
      journal_(config_.data, /*is_disposable=*/config_.cluster.has_value()),
      engine_(
          {static_cast<uint32_t>(config_.workers > 0 ? config_.workers
                                                     : std::min<size_t>(CoreCount(), kMaxWorkers)),
           config_.memory_bytes},
          [this](runtime::Event& event) {
            const std::scoped_lock lock(observers_mutex_);
            if (const auto found = observers_.find(event.id); found != observers_.end())
              found->second(event);
          }),
      inputs_(config_.cluster ? 1 : CoreCount()),
      stream_loops_(std::clamp<size_t>(config_.streams.size(), 1, inputs_.size())),
      flows_(Must(Host::Create({.context = &front_.context()}))) {}

std::string ServerContext::NewGeneration() { return absl::StrCat(run_, "-", ++generations_); }

void ServerContext::Observe(runtime::Id id, ThreadedEngine::Observer observer) {
  const std::scoped_lock lock(observers_mutex_);
  observers_.erase(id);
  if (observer) observers_[id] = std::move(observer);
}

Task<> ServerContext::StopJobs() {
  TaskGroup all(front_.executor());
  for (Job& job : jobs_) all.Start(job.Stop());
  Must(co_await all.Join());
}

void ServerContext::RequireNoCluster(std::string_view what) const {
  if (config_.cluster)
    throw Failure(
        Unsupported("a cluster has no ", what,
                    ": its rows come through JetStream, and leave by queries, sinks and webhooks"));
}

Task<runtime::SharingPtr> ServerContext::Gather(PartQuery query, bool is_spread) {
  if (peers_ == nullptr) co_return nullptr;
  if (sources_behind_ > 0)
    throw Failure(
        ConnectFailed("this server has yet to read all of the streams that have no parts"));
  if (!is_spread) co_return nullptr;
  co_return std::make_shared<runtime::Sharing>(co_await peers_->Ask(std::move(query)));
}

Task<bool> ServerContext::AwaitPublished(std::stop_token stop) {
  const uint64_t commits = journal_.commits();
  while (config_.cluster && published_commits_ < commits) {
    if (awaited_commits_ < commits) awaited_commits_ = commits;
    if (!co_await Elapse(kDecodeDelayMs, stop)) co_return false;
  }
  co_return true;
}

void ServerContext::Halt() {
  front_.Stop();
  HaltAllButFront();
}

// Flows need their loop in order to close.
void ServerContext::Dispose(const std::function<void()>& release) {
  HaltAllButFront();
  Must(front_.Block(front_.Call(release)));
  flows_ = nullptr;
  front_.Stop();
}

void ServerContext::HaltAllButFront() {
  for (Loop& loop : inputs_) loop.Stop();
  for (Loop& loop : stream_loops_) loop.Stop();
  answer_loop_.Stop();
  engine_.Stop();
  journal_.Leave();
}

}  // namespace millrace
