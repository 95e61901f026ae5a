#include "core/flow/region.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "core/flow/run.h"

namespace millrace::flow {
namespace {

uint32_t RegionWidth(std::span<const Step> steps, uint32_t concurrency, const Limits& limits) {
  if (steps.front().kind == Step::Kind::kSwitchMap) return kMaxSwitchedCalls;
  if (std::ranges::none_of(steps, &Step::concurrent)) return 1;
  const uint64_t width =
      std::min({uint64_t{2} * concurrency, limits.queue, limits.outstanding / steps.size()});
  return std::max<uint32_t>(1, width);
}

}  // namespace

Region::Region(Run& run, uint32_t place, std::span<const Step> steps, size_t number)
    : Node(run, place),
      steps_(steps),
      number_(number),
      width_(RegionWidth(steps, run.scope().concurrency(), run.limits())),
      jobs_(std::bit_ceil(width_)),
      mask_(jobs_.size() - 1) {}

void Region::Request() {
  wanted_ = true;
  if (head_ != tail_ ? At(head_).state >= State::kPassed : ending_.has_value()) Post(Op::kWake);
  Fill();
}

bool Region::HasRoom() const {
  if (switches()) return std::ranges::count(jobs_, State::kLost, &Job::state) > 0;
  const uint32_t held = tail_ - head_;
  return held + !wanted_ < width_ && (held == 0 || run_.counts.pending < run_.limits().outstanding);
}

void Region::Fill() {
  if (pulling_ || ending_ || closed_ || !HasRoom()) return;
  pulling_ = true;
  ++run_.counts.pending;
  inputs_.front()->Request();
}

void Region::Receive(size_t /*input*/, Item&& item) {
  pulling_ = false;
  if (switches()) {
    Supersede();
    while (At(tail_).state != State::kLost) head_ = ++tail_;
  }
  Job& job = At(tail_++);
  job.item = std::move(item);
  MoveTo(job, running_at_.value_or(0), /*recovering=*/false);
  std::exchange(running_at_, std::nullopt) ? NoteRunning(job) : Advance();
}

void Region::Finish(size_t /*input*/, Ending&& ending) {
  run_.counts.pending -= std::exchange(pulling_, false);
  if (switches() && !ending.normal()) Supersede();
  ending_ = std::move(ending);
  Deliver();
}

void Region::Supersede() {
  if (head_ == tail_) return;
  Job& job = At(head_++);
  --run_.counts.pending;
  ++run_.counts.dropped;
  job.item.value = {};
  job.is_superseded = job.state == State::kRunning || job.state == State::kUnwinding;
  unmarked_running_ = false;
  if (job.state == State::kRunning) {
    machine_.Post(this, Op::kAbort, {}, /*job=*/1, 0, job.stage);
    if (job.scope != nullptr) job.scope->Close();
  } else if (!job.is_superseded) {
    job.state = State::kLost;
  }
}

void Region::Advance() {
  Dispatch();
  Deliver();
  Fill();
}

void Region::Deliver() {
  while (!closed_ && head_ != tail_) {
    Job& job = At(head_);
    if (job.state < State::kPassed || (job.state != State::kSkipped && !wanted_)) return;
    if (job.state == State::kUndecided) return End({Reason::kUndecided});
    ++head_;
    --run_.counts.pending;
    if (std::exchange(job.state, State::kLost) == State::kPassed) {
      wanted_ = false;
      Emit(Item(std::move(job.item)));
      // A Request() from within has asked to be woken, if there is more.
      if (wanted_) return;
    }
  }
  if (!closed_ && wanted_ && ending_) End(*ending_);
}

// An unmarked callback waits for the one before it, and for earlier items to pass its stage.
void Region::Dispatch() {
  uint32_t least_stage = UINT32_MAX;
  uint32_t queued = 0;
  bool starved = false;
  for (uint32_t sequence = head_; sequence != tail_; ++sequence) {
    Job& job = At(sequence);
    if (job.state == State::kUndecided) break;
    if (job.state >= State::kPassed) continue;
    if (job.state == State::kWaiting) {
      const bool marked = StepOf(job).concurrent;
      if (marked && !starved) {
        job.permit = run_.scope().host_state().scheduler.Acquire(run_.scope().permits(), *this);
        starved = !job.permit;
      }
      const bool may_start = marked ? !starved : !unmarked_running_ && job.stage < least_stage;
      if (may_start) Start(job);
      queued += !may_start;
    }
    least_stage = std::min(least_stage, job.stage);
  }
  if (queued != queued_) run_.NoteQueued(int64_t{queued} - std::exchange(queued_, queued));
}

void Region::NoteRunning(Job& job) {
  job.state = State::kRunning;
  unmarked_running_ |= !job.permit;
  run_.NoteCallStarted();
}

void Region::Start(Job& job) {
  NoteRunning(job);
  if (run_.tracing()) TraceCall("item-start", job);
  machine_.Post(this, Op::kCall, job.item.value, &job - jobs_.data(), job.item.index, job.stage);
}

bool Region::Confirm(const Command& command) {
  if (command.op == Op::kWake) {
    Advance();
    return false;
  }
  if (command.op != Op::kCall) return true;
  if (stopped_ && jobs_[command.job].state == State::kRunning) Complete(jobs_[command.job]);

  return !stopped_;
}

Slot Region::On(const Event& event) {
  Job& job = jobs_[event.job & mask_];
  if (job.state != State::kRunning) return 0;
  job.verdict = event.what;
  Slot slot = 0;
  if (!stopped_ && !job.is_superseded &&
      (event.what == EventKind::kValue || event.what >= EventKind::kExpected)) {
    // A hub's other readers, or a replay, may have the same value.
    if (job.item.value->references > 1) job.item.value = machine_.NewValue();
    slot = job.item.value.slot();
  }
  if (job.scope == nullptr) {
    Complete(job);
  } else {
    job.state = State::kUnwinding;
    job.scope->Close();
  }
  return slot;
}

Scope* Region::ScopeOf(uint32_t place) {
  Job& job = jobs_[place & mask_];
  if (job.state != State::kRunning || stopped_ || job.is_superseded) return nullptr;
  if (job.scope != nullptr) return job.scope;
  job.scope = &run_.scope().CreateInner(PathOf(place), job.permit.has_value());
  job.scope->WhenClosed([this, &job] {
    const std::vector<Value>& errors = std::exchange(job.scope, nullptr)->cleanup_errors();
    for (const Value& error : errors) run_.NoteCleanupError(error);
    if (job.state != State::kUnwinding) return;
    if (!errors.empty() && job.verdict != EventKind::kThrew) {
      job.verdict = EventKind::kThrew;
      job.item.value = errors.front();
    }
    Complete(job);
  });
  return job.scope;
}

void Region::Complete(Job& job) {
  if (run_.tracing()) TraceCall("item-end", job);
  job.state = State::kLost;
  const std::optional<Permit> permit = std::exchange(job.permit, std::nullopt);
  const bool is_superseded = std::exchange(job.is_superseded, false);
  if (!permit && !is_superseded) unmarked_running_ = false;
  --run_.counts.running;
  if (!stopped_ && !is_superseded) Apply(job);
  if (job.state >= State::kSkipped) job.item.value = {};
  if (permit) run_.scope().host_state().scheduler.Release(*permit);
  Advance();
  run_.SettleIfDone();
}

void Region::Apply(Job& job) {
  using enum Step::Kind;
  const Step::Kind kind = StepOf(job).kind;
  const bool yes = job.verdict != EventKind::kNo;
  bool passes = yes;
  switch (job.verdict) {
    case EventKind::kThrew: return Fail(job.item.value);
    case EventKind::kExpected: return MoveTo(job, job.stage + 1, /*recovering=*/true);
    case EventKind::kUndecided:
      job.state = State::kUndecided;
      ending_ = {Reason::kUndecided};
      return CloseInputs();
    default: break;
  }
  if (kind == kChunkBy) {
    job.item.ends_chunk = yes;
    passes = true;
  } else if (kind == kDedup) {
    run_.counts.dropped += !yes;
  } else if (kind > kFind) {
    passes = kind == kAll && !yes;  // Only the item that decides a search goes on.
  }
  job.state = State::kSkipped;
  if (passes) MoveTo(job, job.stage + 1, /*recovering=*/false);
}

// To the next stage that takes such a thing: an item, or an expected error.
void Region::MoveTo(Job& job, size_t stage, bool recovering) {
  while (stage < steps_.size() && (steps_[stage].kind == Step::Kind::kRecover) != recovering)
    ++stage;
  if (stage < steps_.size()) {
    job.stage = stage;
    job.state = State::kWaiting;
    if (steps_[stage].is_terminal()) run_.Publish(job.item);
  } else if (recovering) {
    Fail(job.item.value);
  } else {
    job.state = State::kPassed;
  }
}

// What is finished and next in order is still delivered. All other work stops at once.
void Region::Fail(Value error) {
  uint32_t end = head_;
  while (end != tail_ && (At(end).state == State::kPassed || At(end).state == State::kSkipped))
    ++end;
  const bool undecided_first = end != tail_ && At(end).state == State::kUndecided;
  ending_ =
      undecided_first ? Ending{Reason::kUndecided} : Ending{Reason::kFailed, std::move(error)};
  StopWork(end);
  CloseInputs();
}

void Region::OnClose() {
  ending_.reset();
  StopWork(head_);
}

// Gives up the jobs from `end` on. Those that are running stay where they are until they return.
void Region::StopWork(uint32_t end) {
  stopped_ = true;
  run_.scope().host_state().scheduler.StopWaiting(*this);
  run_.NoteQueued(-int64_t{std::exchange(queued_, 0)});
  run_.counts.pending -= (tail_ - end) + std::exchange(pulling_, false);
  for (uint32_t sequence = end, last = std::exchange(tail_, end); sequence != last; ++sequence) {
    Job& job = At(sequence);
    const bool on_its_way = job.state <= State::kPassed && !StepOf(job).is_terminal();
    run_.counts.discarded += on_its_way;
    job.item.value = {};
    if (job.state == State::kRunning) {
      machine_.Post(this, Op::kAbort, {}, 0, 0, job.stage);
      if (job.scope != nullptr) job.scope->Close(run_.cause());
    } else if (job.state != State::kUnwinding) {
      job.state = State::kLost;
    }
  }
}

void Region::Abandon() {
  for (Job& job : jobs_) {
    if (job.scope != nullptr) job.scope->Abandon();
    if (job.state == State::kRunning || job.state == State::kUnwinding) Complete(job);
  }
}

bool Region::Repeats(const std::string& key) {
  if (!keys_.insert(key).second) return true;
  key_order_.push_back(key);
  if (key_order_.size() > steps_.front().count) {
    keys_.erase(key_order_.front());
    key_order_.pop_front();
  }
  return false;
}

std::string Region::PathOf(uint32_t job) const {
  if (!run_.tracing()) return "";
  return absl::StrCat(run_.path(), "/region-", number_, "/item-",
                      static_cast<uint64_t>(jobs_[job & mask_].item.index));
}

void Region::TraceCall(std::string_view type, const Job& job) {
  Trace& trace = *run_.scope().host_state().trace;
  trace.scheduler.running += type == "item-start" ? 1 : -1;
  trace.Add(Json::Object({{"type", type},
                          {"path", PathOf(&job - jobs_.data())},
                          {"index", job.item.index},
                          {"stage", job.stage}}));
}

}  // namespace millrace::flow
