#include <cmath>
#include <utility>

#include "core/flow/barriers.h"
#include "core/flow/run.h"

namespace millrace::flow {
namespace {

class Timeout final : public Barrier {
 public:
  Timeout(Run& run, uint32_t place, double ms) : Barrier(run, place), ms_(ms) {}

  Slot On(const Event& event) override {
    if (TakeTimer(event))
      Conclude(Failure(
          WithCode("ASYNC_STREAM_TIMEOUT",
                   absl::StrCat("no item came within ", static_cast<int64_t>(ms_), " ms"))));
    return 0;
  }

 private:
  void OnDemand() override {
    Pull();
    SetTimer(ms_);
  }

  void OnItem(Item&& item) override {
    ClearTimer();
    Push(std::move(item));
  }

  double ms_;
};

// A stage that holds one item back.
class Holder : public Barrier {
 public:
  size_t buffered() const override { return Barrier::buffered() + held_.has_value(); }

 protected:
  using Barrier::Barrier;

  bool holding() const { return held_.has_value(); }

  void Hold(Item&& item) {
    run_.counts.dropped += holding();
    held_ = std::move(item);
  }

  void LetGo() {
    if (std::optional<Item> item = std::exchange(held_, std::nullopt)) Push(*std::move(item));
  }

  // What is held may yet be replaced, so it goes on pulling, but never with a delivery waiting.
  void KeepPulling() {
    if (ready_.empty() && (wanted_ || holding())) Pull();
  }

  void Discard() override {
    run_.counts.discarded += holding();
    held_.reset();
  }

 private:
  std::optional<Item> held_;
};

class Debounce final : public Holder {
 public:
  Debounce(Run& run, uint32_t place, double ms) : Holder(run, place), ms_(ms) {}

  Slot On(const Event& event) override {
    if (TakeTimer(event)) LetGo();
    return 0;
  }

 private:
  void OnItem(Item&& item) override {
    Hold(std::move(item));
    SetTimer(ms_);
    KeepPulling();
  }

  void OnEnd(Ending ending) override {
    if (ending.normal()) LetGo();
    Conclude(std::move(ending));
  }

  double ms_;
};

class Throttle final : public Holder {
 public:
  Throttle(Run& run, uint32_t place, const Step& step)
      : Holder(run, place), ms_(step.ms), trailing_(step.trailing) {}

  Slot On(const Event& event) override {
    const bool due = TakeTimer(event);
    const bool read = event.what == EventKind::kClock && untimed_;
    if (closed_ || (!due && !read)) return 0;
    const double now = event.number;
    if (!std::isfinite(now) || now < last_time_) {
      Conclude(Failure(BadInput("throttle() needs a clock that is finite and never goes back")));
      return 0;
    }
    last_time_ = now;
    if (holding() && (due || now >= reopens_at_)) {
      ClearTimer();
      reopens_at_ = now + ms_;
      LetGo();
    }
    if (!due && untimed_) Judge(*std::exchange(untimed_, std::nullopt), now);
    if (!untimed_) ended_ && !holding() ? Conclude({}) : KeepPulling();
    return 0;
  }

 private:
  void Judge(Item&& item, double now) {
    if (now >= reopens_at_) {
      reopens_at_ = now + ms_;
      Push(std::move(item));
    } else if (trailing_) {
      if (!holding()) SetTimer(reopens_at_ - now);
      Hold(std::move(item));
    } else {
      ++run_.counts.dropped;
    }
  }

  void OnDemand() override {
    if (!untimed_) Pull();
  }

  void OnItem(Item&& item) override {
    untimed_ = std::move(item);
    Post(Op::kReadClock);
  }

  void OnEnd(Ending ending) override {
    ended_ = true;
    if (!ending.normal() || !holding()) Conclude(std::move(ending));
  }

  void Discard() override {
    Holder::Discard();
    run_.counts.discarded += untimed_.has_value();
    untimed_.reset();
  }

  double ms_;
  bool trailing_;
  std::optional<Item> untimed_;  // While the clock is being read.
  double last_time_ = -kInfinity;
  double reopens_at_ = -kInfinity;
  bool ended_ = false;
};

}  // namespace

std::unique_ptr<Node> CreateTimedStage(Run& run, uint32_t place, const Step& step) {
  if (step.kind == Step::Kind::kTimeout) return std::make_unique<Timeout>(run, place, step.ms);
  if (step.kind == Step::Kind::kDebounce) return std::make_unique<Debounce>(run, place, step.ms);
  return std::make_unique<Throttle>(run, place, step);
}

}  // namespace millrace::flow
