#include "core/flow/barriers.h"

#include <algorithm>
#include <utility>

#include "core/flow/errors.h"
#include "core/flow/run.h"

namespace millrace::flow {
namespace {

class Take final : public Barrier {
 public:
  Take(Run& run, uint32_t place, uint64_t count) : Barrier(run, place), left_(count) {}

 private:
  void OnDemand() override { left_ == 0 ? Conclude({}) : Pull(); }

  void OnItem(Item&& item) override {
    if (--left_ == 0) Conclude({});
    Push(std::move(item));
  }

  uint64_t left_;
};

class Drop final : public Barrier {
 public:
  Drop(Run& run, uint32_t place, uint64_t count) : Barrier(run, place), left_(count) {}

 private:
  void OnItem(Item&& item) override {
    if (left_ == 0) return Push(std::move(item));
    --left_;
    Pull();
  }

  uint64_t left_;
};

// Lists of `size` items, each starting `stride` after the one before. A marked item ends one early.
class Gather final : public Barrier {
 public:
  Gather(Run& run, uint32_t place, uint64_t size, uint64_t stride, bool flushes)
      : Barrier(run, place), size_(size), stride_(stride), flushes_(flushes) {}

  size_t buffered() const override { return Barrier::buffered() + members_.size(); }

 private:
  void OnItem(Item&& item) override {
    if (to_skip_ > 0) {
      --to_skip_;
      return Pull();
    }
    if (run_.counts.gathered == run_.limits().output_items)
      return Conclude(
          Failure(PastLimit("a flow's chunks and windows hold more than limits.outputItems, of ",
                            run_.limits().output_items)));
    ++run_.counts.gathered;
    const bool marked = std::exchange(item.ends_chunk, false);
    members_.push_back(std::move(item));
    if (members_.size() < size_ && !marked) return Pull();
    Item list = machine_.NewList(*this, members_);
    if (!marked) to_skip_ = stride_ - std::min(stride_, size_);
    Forget(std::min<uint64_t>(stride_, members_.size()));
    Push(std::move(list));
  }

  void OnEnd(Ending ending) override {
    if (ending.normal() && flushes_ && !members_.empty()) {
      ready_.push_back(machine_.NewList(*this, members_));
      Forget(members_.size());
    }
    Conclude(std::move(ending));
  }

  void Discard() override {
    if (flushes_) run_.counts.discarded += members_.size();
    Forget(members_.size());
  }

  void Forget(size_t count) {
    members_.erase(members_.begin(), members_.begin() + static_cast<ptrdiff_t>(count));
    run_.counts.gathered -= count;
  }

  uint64_t size_;
  uint64_t stride_;
  bool flushes_;
  uint64_t to_skip_ = 0;
  std::deque<Item> members_;
};

class Latest final : public Barrier {
 public:
  Latest(Run& run, uint32_t place) : Barrier(run, place) {}

 private:
  void OnItem(Item&& item) override {
    if (ready_.empty()) {
      Push(std::move(item));
    } else {
      ready_.front() = std::move(item);
      ++run_.counts.dropped;
    }
    Pull();
  }

  void OnEnd(Ending ending) override {
    if (!ending.normal()) DiscardReady();
    Conclude(std::move(ending));
  }
};

class Relay final : public Barrier {
 public:
  explicit Relay(Run& run) : Barrier(run, kWhole) {}

  bool Confirm(const Command& command) override {
    if (std::exchange(to_pull_, false)) Pull();
    return Barrier::Confirm(command);
  }

 private:
  void OnDemand() override {
    to_pull_ = true;
    Post(Op::kWake);
  }

  void OnItem(Item&& item) override {
    ready_.push_back(std::move(item));
    Post(Op::kWake);
  }

  bool to_pull_ = false;
};

// The driver turns what it is fed into any number of items. It answers kEnd when it needs more.
class Recut final : public Barrier {
 public:
  Recut(Run& run, uint32_t place) : Barrier(run, place) {}

  bool Confirm(const Command& command) override { return Barrier::Confirm(command) && !closed_; }

  Slot On(const Event& event) override {
    if (closed_) return 0;
    const Value value = machine_.NewValue();
    if (event.what == EventKind::kItem) {
      Push({.value = value, .index = static_cast<double>(given_++)});
    } else if (event.what == EventKind::kFail) {
      Conclude({Reason::kFailed, value});
    } else {
      fed_last_ ? Conclude({}) : Pull();
    }
    return value.slot();
  }

 private:
  void OnDemand() override { Post(Op::kPull); }

  void OnItem(Item&& item) override {
    Post(Op::kFeed, std::move(item.value));
    Post(Op::kPull);
  }

  void OnEnd(Ending ending) override {
    fed_last_ = true;
    ending.normal() ? OnItem({}) : Conclude(std::move(ending));
  }

  bool fed_last_ = false;
  uint64_t given_ = 0;
};

}  // namespace

std::unique_ptr<Node> CreateRelay(Run& run) { return std::make_unique<Relay>(run); }

std::unique_ptr<Node> CreateBarrier(Run& run, uint32_t place, const Step& step) {
  using enum Step::Kind;
  switch (step.kind) {
    case kTake: return std::make_unique<Take>(run, place, step.count);
    case kDrop: return std::make_unique<Drop>(run, place, step.count);
    case kChunk:
      return std::make_unique<Gather>(run, place, step.count, step.count, /*flushes=*/true);
    case kChunkBy:
      return std::make_unique<Gather>(run, place, UINT64_MAX, UINT64_MAX, /*flushes=*/true);
    case kWindow:
      return std::make_unique<Gather>(run, place, step.count, step.stride, /*flushes=*/false);
    case kLatest: return std::make_unique<Latest>(run, place);
    case kRecut: return std::make_unique<Recut>(run, place);
    case kMerge: return CreateMerge(run, place);
    default: return CreateTimedStage(run, place, step);
  }
}

}  // namespace millrace::flow
