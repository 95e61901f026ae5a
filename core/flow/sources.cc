#include "core/flow/sources.h"

#include <algorithm>
#include <utility>

#include "core/flow/errors.h"
#include "core/flow/provider.h"
#include "core/flow/region.h"
#include "core/flow/run.h"

namespace millrace::flow {
namespace {

class PullSource final : public Source {
 public:
  PullSource(Run& run, uint32_t step) : Source(run, step) {}

 private:
  void Ask() override {
    pulling_ = true;
    PostPull();
  }

  bool is_external() const override { return true; }

  Slot OnEvent(const Event& event) override {
    if (!std::exchange(pulling_, false)) return 0;
    if (event.what == EventKind::kItem) return TakeItem(event);
    const std::optional<Ending> ending = EndingOf(event);
    if (ending) End(*ending);
    return ending ? ending->error.slot() : 0;
  }

  bool pulling_ = false;
};

class PushSource final : public BufferedSource {
 public:
  PushSource(Run& run, uint32_t step, const BufferSpec& spec)
      : BufferedSource(run, step, std::make_shared<Buffer>(run.machine(), spec)) {}

 private:
  void Ask() override { opened_ ? BufferedSource::Ask() : Post(Op::kOpen); }
  bool is_external() const override { return true; }

  void Detach() override {
    BufferedSource::Detach();
    DiscardBuffered();
  }

  Slot OnEvent(const Event& event) override {
    Slot slot = 0;
    if (event.what == EventKind::kOpened) {
      opened_ = true;
      Ask();
    } else if (event.what == EventKind::kItem) {
      const Value item = machine_.NewValue();
      slot = buffer_->Add(item) ? item.slot() : 0;
    } else if (const std::optional<Ending> ending = EndingOf(event)) {
      slot = ending->error.slot();
      buffer_->End(*ending);
    }
    Poke();
    return slot;
  }

  bool opened_ = false;
};

// The driver makes each tick's value as it would pull it, so the machine holds no numbers of its
// own.
class TimerSource final : public Source {
 public:
  TimerSource(Run& run, uint32_t step, const Step& spec)
      : Source(run, step), ms_(spec.ms), left_(spec.count) {}

 private:
  void Ask() override { left_-- == 0 ? Post(Op::kWake) : SetTimer(ms_); }
  void OnWake() override { End({}); }

  Slot OnEvent(const Event& event) override {
    if (TakeTimer(event)) Post(Op::kPull);
    return event.what == EventKind::kItem ? TakeItem(event) : 0;
  }

  double ms_;
  uint64_t left_;
};

}  // namespace

std::unique_ptr<Source> Source::Create(Run& run, uint32_t place, const Step& step) {
  switch (step.kind) {
    case Step::Kind::kPull: return std::make_unique<PullSource>(run, place);
    case Step::Kind::kPush: return std::make_unique<PushSource>(run, place, step.buffer);
    case Step::Kind::kTimer: return std::make_unique<TimerSource>(run, place, step);
    default: return Provider::CreateReader(run, place, step);
  }
}

void Source::Request() {
  over_budget_ = run_.pulls_left() == 0;
  if (over_budget_) return Post(Op::kWake);
  run_.SpendPulls(1);
  if (about_to_wait() || --pulls_before_breath_ > 0) return Ask();
  pulls_before_breath_ = kPullsPerTimeCheck;
  Post(Op::kYield);
}

// Those that a lane may make after its first.
uint32_t Source::LanePulls() const {
  return std::min<uint64_t>(pulls_before_breath_ - 1, run_.pulls_left());
}

void Source::PostPull() {
  if (lane_ == nullptr) return Post(Op::kPull);
  machine_.Post(this, Op::kLane, {}, LanePulls() + 1, static_cast<double>(given_), lane_->stages());
}

Slot Source::TakeItem(const Event& event) {
  Value item = machine_.NewValue();
  const Slot slot = item.slot();
  if (lane_ != nullptr && event.job > 0) lane_->ExpectRunningAt(event.job - 1);
  Give(std::move(item));
  return slot;
}

bool Source::Confirm(const Command& command) {
  // Commands that are waiting might close the flow behind the lane's back.
  if (command.op == Op::kLane && !closed_ && !machine_.idle()) {
    Post(Op::kPull);
    return false;
  }
  if (command.op != Op::kWake)
    return !closed_ || command.op == Op::kClose || command.op == Op::kClearTimer;
  if (closed_) return false;
  over_budget_
      ? End(Failure(PastLimit("the flow has spent limits.pulls, of ", run_.limits().pulls)))
      : OnWake();
  return false;
}

Slot Source::On(const Event& event) {
  if (!closed_) {
    if (event.what == EventKind::kLaneConsumed) {
      NoteConsumed(event.job, static_cast<uint64_t>(event.number));
    } else if (event.what == EventKind::kResume) {
      event.job > 0 ? Request() : Ask();
    } else {
      return OnEvent(event);
    }
  } else if (event.what == EventKind::kCleanupFailed) {
    const Value error = machine_.NewValue();
    run_.NoteCleanupError(error);
    return error.slot();
  } else if (event.what == EventKind::kClosed) {
    run_.NoteSourceClosed();
  }
  return 0;
}

// Each was followed by another pull, but for the last of a lane that is used up: that is made by
// Request().
void Source::NoteConsumed(uint32_t items, uint64_t published) {
  given_ += items;
  run_.counts.pulled += items;
  run_.counts.published += published;
  run_.counts.most_running = std::max<int64_t>(run_.counts.most_running, items > 0);
  const uint32_t pulls = std::min(items, LanePulls());
  pulls_before_breath_ -= pulls;
  run_.SpendPulls(pulls);
}

void Source::Give(Value item) {
  ++run_.counts.pulled;
  Emit({.value = std::move(item), .index = static_cast<double>(given_++)});
}

std::optional<Ending> Source::EndingOf(const Event& event) {
  if (event.what == EventKind::kFail) return Ending{Reason::kFailed, machine_.NewValue()};
  return event.what == EventKind::kEnd ? std::optional(Ending{}) : std::nullopt;
}

void Source::OnClose() {
  Detach();
  if (!run_.awaits_its_turn()) Release();
}

void Source::Release() {
  if (std::exchange(released_, true)) return;
  is_external() ? Post(Op::kClose) : run_.NoteSourceClosed();
}

void BufferedSource::Ask() {
  waiting_ = true;
  buffer_->Await(buffer_->size() == 0);
  Poke();
}

void BufferedSource::Poke() {
  if (!waiting_ || (buffer_->size() == 0 && !buffer_->ending())) return;
  waiting_ = false;
  Post(Op::kWake);
}

void BufferedSource::OnWake() {
  buffer_->size() > 0 ? Give(Take()) : End(buffer_->ending().value_or(Ending{}));
}

void BufferedSource::Detach() {
  buffer_->Await(false);
  dropped_ =
      buffer_->dropped - std::exchange(buffer_->dropped_for_earlier_readers, buffer_->dropped);
}

void BufferedSource::DiscardBuffered() {
  run_.counts.discarded += buffer_->size();
  buffer_->Clear();
}

}  // namespace millrace::flow
