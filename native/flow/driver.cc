#include "native/flow/driver.h"

#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>
#include <cmath>
#include <utility>

#include "core/base/limits.h"

namespace millrace::flow {

absl::Status Guarded(const std::function<absl::Status()>& code) {
  try {
    return code();
  } catch (const std::exception& error) {
    return WithCode("EXCEPTION", error.what());
  } catch (...) {
    return WithCode("EXCEPTION", "a callback threw something that is not a std::exception");
  }
}

bool Driver::IsOwnThread() const { return context_.get_executor().running_in_this_thread(); }

absl::StatusOr<Json> Driver::Ask(Json request, const std::function<void(Json&)>& complete,
                                 const std::shared_ptr<Subject>& subject) {
  const std::scoped_lock lock(mutex_);
  if (complete) complete(request);
  MR_ASSIGN_OR_RETURN(Json reply, machine_.Ask(request));
  if (subject == nullptr || reply.is_null()) return reply;
  Place(static_cast<Id>((reply.is_object() ? reply["id"] : reply).count()), subject);
  Schedule();
  return reply;
}

bool Driver::Tell(const Subject& subject, Event event, Boxed value) {
  const std::scoped_lock lock(mutex_);
  event.subject = subject.id_;
  if (event.subject == 0) return false;
  const Slot slot = machine_.Tell(event);
  if (slot != 0) SlotAt(slot).swap(value);
  Schedule();
  return slot != 0;
}

void Driver::Enrol(Id id, const std::shared_ptr<Subject>& subject) {
  const std::scoped_lock lock(mutex_);
  Place(id, subject);
}

std::shared_ptr<Subject> Driver::Find(Id id) {
  const std::scoped_lock lock(mutex_);
  return id < subjects_.size() ? subjects_[id] : nullptr;
}

void Driver::Place(Id id, const std::shared_ptr<Subject>& subject) {
  if (id >= subjects_.size()) subjects_.resize(id + 1);
  subjects_[id] = subject;
  subject->id_ = id;
}

Boxed& Driver::SlotAt(Slot slot) {
  if (slot >= values_.size()) values_.resize(slot + 1);
  return values_[slot];
}

void Driver::Schedule() {
  if (std::exchange(draining_, true)) return;
  ++unfinished_;
  boost::asio::post(context_, [self = shared_from_this()] { self->Drain(); });
}

void Driver::Drain() {
  drain_start_ = std::chrono::steady_clock::now();
  while (true) {
    Boxed value;
    std::shared_ptr<Subject> subject;
    std::unique_lock lock(mutex_);
    const Command command = machine_.Next();
    if (command.op == Op::kIdle) {
      draining_ = false;
      --unfinished_;
      return idle_.notify_all();
    }
    if (command.subject == 0) {
      value = command.op == Op::kMakeError ? Box(machine_.error()) : nullptr;
      SlotAt(command.slot).swap(value);
      continue;
    }
    subject = subjects_[command.subject];
    if (command.op == Op::kGather) {
      Gather(command, *subject, lock);
      continue;
    }
    value = SlotAt(command.slot);
    if (command.op == Op::kSettle) {
      subject->BeforeSettling(machine_);
      subject->id_ = 0;
      subjects_[command.subject] = nullptr;
    }
    lock.unlock();
    subject->Obey(command, value);
  }
}

// Copying the members is a user's code. Meanwhile the list's slot may be freed and taken for a
// value from another thread, which must then not be written over.
void Driver::Gather(const Command& command, Subject& subject, std::unique_lock<std::mutex>& lock) {
  std::vector<Boxed> members(command.job);
  for (size_t i = 0; i < members.size(); ++i) members[i] = SlotAt(command.members[i]);
  const Boxed placeholder = Box(0);
  Boxed list = std::exchange(SlotAt(command.slot), placeholder);
  lock.unlock();
  list = subject.Gather(command.step, std::exchange(members, {}));
  lock.lock();
  if (SlotAt(command.slot) == placeholder) SlotAt(command.slot).swap(list);
  lock.unlock();
}

void Driver::YieldIfDue(std::function<void()> resume) {
  if (std::chrono::steady_clock::now() - drain_start_ <
      std::chrono::duration<double, std::milli>(kTimeSliceMs))
    return resume();
  const std::scoped_lock lock(mutex_);
  ++unfinished_;
  boost::asio::post(context_, [self = shared_from_this(), resume = std::move(resume)] {
    resume();
    const std::scoped_lock inner(self->mutex_);
    --self->unfinished_;
    self->idle_.notify_all();
  });
}

void Driver::AwaitIdle() {
  std::unique_lock lock(mutex_);
  if (unfinished_ > 0 && !IsOwnThread()) idle_.wait(lock, [this] { return unfinished_ == 0; });
}

bool Subject::AwaitSettled() {
  std::unique_lock lock(mutex_);
  if (!settled_ && !driver_->IsOwnThread()) changed_.wait(lock, [this] { return settled_; });
  return settled_;
}

bool Subject::settled() {
  const std::scoped_lock lock(mutex_);
  return settled_;
}

absl::Status Subject::error() {
  const std::scoped_lock lock(mutex_);
  return error_.ok() && !cleanup_errors_.empty() ? cleanup_errors_.front() : error_;
}

std::vector<absl::Status> Subject::cleanup_errors() {
  const std::scoped_lock lock(mutex_);
  return cleanup_errors_;
}

void Subject::NoteCleanupError(absl::Status error) {
  const std::scoped_lock lock(mutex_);
  if (cleanup_errors_.size() < kMaxCleanupErrors) cleanup_errors_.push_back(std::move(error));
}

void Subject::WhenSettled(std::function<void()> callback) {
  std::unique_lock lock(mutex_);
  if (!settled_) return when_settled_.push_back(std::move(callback));
  lock.unlock();
  callback();
}

void Subject::Obey(const Command& command, const Boxed& value) {
  if (command.op == Op::kSetTimer || command.op == Op::kClearTimer) return SetTimer(command);
  if (command.op == Op::kReadClock)
    driver_->Tell(
        *this, {.what = EventKind::kClock, .step = command.step, .number = driver_->clock().Now()});

  std::unique_lock lock(mutex_);
  if (command.op == Op::kCleanupError) cleanup_errors_.push_back(Unbox<absl::Status>(value));
  if (command.op != Op::kSettle) return;
  if (command.slot != 0) error_ = Unbox<absl::Status>(value);
  settled_ = true;
  const std::vector<std::function<void()>> callbacks = std::exchange(when_settled_, {});
  lock.unlock();
  changed_.notify_all();
  for (const auto& callback : callbacks) callback();
}

void Subject::SetTimer(const Command& command) {
  Clock& clock = driver_->clock();
  if (const auto earlier = timers_.extract(command.step)) clock.ClearTimeout(earlier.mapped());
  if (command.op == Op::kClearTimer) return;
  const auto fire = [self = shared_from_this(), step = command.step, serial = command.job] {
    self->driver_->Tell(*self, {.what = EventKind::kTimer,
                                .step = step,
                                .job = serial,
                                .number = self->driver_->clock().Now()});
  };
  timers_[command.step] = clock.SetTimeout(fire, std::ceil(command.number));
}

void Subject::Clean(uint32_t step, const std::function<absl::Status()>& cleanup) const {
  if (const absl::Status status = cleanup ? Guarded(cleanup) : absl::OkStatus(); !status.ok())
    Tell(EventKind::kCleanupFailed, step, Box(status));
  Tell(EventKind::kClosed, step);
}

}  // namespace millrace::flow
