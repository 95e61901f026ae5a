// An Engine and its Workers on one thread, whose messages are delivered in a seeded random order.

#pragma once

#include <deque>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "core/runtime/engine.h"
#include "tests/support/random.h"

namespace millrace {

class Cluster {
 public:
  Cluster(uint32_t workers, uint64_t seed, uint64_t memory_bytes = kDefaultMemoryBytes)
      : options_{workers, memory_bytes}, engine_(options_), random_(seed) {
    for (uint32_t index = 0; index < workers; ++index)
      workers_.push_back(std::make_unique<runtime::Worker>(options_, index));
  }

  runtime::Engine& engine() { return engine_; }
  runtime::Worker& worker(uint32_t index) { return *workers_.at(index); }

  // Makes that many moves, each a delivery or a step of a scan, or fewer if all comes to rest.
  void Run(size_t moves) {
    for (; moves > 0; --moves) {
      Collect();
      std::vector<runtime::Worker*> busy;
      for (const auto& worker : workers_) {
        if (worker->busy()) busy.push_back(worker.get());
      }
      if (channels_.empty() && busy.empty()) return;
      const size_t move = random_.Below(channels_.size() + busy.size());
      move < busy.size() ? busy[move]->Step() : Deliver(move - busy.size());
    }
  }

  // What the workers' hosts do on their timers. Returns whether any connection waits for room.
  bool Tick(double now) {
    bool is_held_up = false;
    for (const auto& worker : workers_) {
      if (worker->has_news()) worker->SendNews();
      if (!worker->is_held_up()) continue;
      is_held_up = true;
      worker->AskForRoom(now);
    }
    return is_held_up;
  }

  // Some of what the dead worker had sent may never arrive.
  void Kill(uint32_t index) {
    Collect();
    std::erase_if(channels_, [&](const auto& channel) {
      return channel.first.first == index || channel.first.second == index;
    });
    workers_[index] = std::make_unique<runtime::Worker>(options_, index);
    engine_.ReplaceWorker(index, WithCode("WORKER_DIED", "a worker died"));
  }

  std::string TakeAttachment() { return std::exchange(attachment_, {}); }

 private:
  void Collect() {
    Post(runtime::kEngine, engine_.TakeEnvelopes());
    for (uint32_t index = 0; index < workers_.size(); ++index)
      Post(index, workers_[index]->TakeEnvelopes());
  }

  void Post(uint32_t from, std::vector<runtime::Envelope> envelopes) {
    for (runtime::Envelope& envelope : envelopes) {
      channels_[{from, envelope.to}].push_back(envelope.message.ToBytes());
      if (!envelope.attachment.empty()) attachment_ = std::move(envelope.attachment);
    }
  }

  void Deliver(size_t choice) {
    const auto channel = std::next(channels_.begin(), static_cast<ptrdiff_t>(choice));
    const uint32_t to = channel->first.second;
    const auto bytes = std::make_shared<PaddedBuffer>(channel->second.front());
    channel->second.pop_front();
    if (channel->second.empty()) channels_.erase(channel);
    runtime::Message message = runtime::Message::FromBytes(bytes).value();
    to == runtime::kEngine ? engine_.Receive(std::move(message))
                           : workers_[to]->Receive(std::move(message));
  }

  runtime::EngineOptions options_;
  runtime::Engine engine_;
  std::vector<std::unique_ptr<runtime::Worker>> workers_;
  Random random_;
  // By sender and receiver. None is empty.
  std::map<std::pair<uint32_t, uint32_t>, std::deque<std::string>> channels_;
  std::string attachment_;
};

}  // namespace millrace
