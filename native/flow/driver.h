#pragma once

#include <chrono>
#include <condition_variable>
#include <exception>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "core/flow/machine.h"
#include "native/base/clock.h"
#include "native/flow/untyped.h"

namespace millrace::flow {

// Runs a user's code, and turns what it throws into a status.
absl::Status Guarded(const std::function<absl::Status()>& code);

// Does what one machine says, on an io_context, one command at a time. Any thread may call
// it. No user's code runs, and no user's value is destroyed, while its lock is held.
class Driver : public std::enable_shared_from_this<Driver> {
 public:
  Driver(boost::asio::io_context& context, std::shared_ptr<Clock> clock)
      : context_(context), clock_(std::move(clock)) {}

  Clock& clock() const { return *clock_; }
  boost::asio::io_context& context() const { return context_; }

  // The host's limit, which is set before any flow is made.
  size_t stream_bytes() const { return stream_bytes_; }
  void set_stream_bytes(size_t bytes) { stream_bytes_ = bytes; }

  // Whether this thread is one that commands run on, and so must not wait for them.
  bool IsOwnThread() const;

  // `complete` fills in the ids that the request needs, which hold only under the lock. If there
  // is a `subject`, it becomes that of the id in the reply.
  absl::StatusOr<Json> Ask(Json request, const std::function<void(Json&)>& complete = nullptr,
                           const std::shared_ptr<Subject>& subject = nullptr);

  // Returns whether `value` was taken.
  bool Tell(const Subject& subject, Event event, Boxed value = nullptr);

  // For a subject that a command has announced.
  void Enrol(Id id, const std::shared_ptr<Subject>& subject);
  std::shared_ptr<Subject> Find(Id id);

  // Calls `resume` now or, if commands have held the thread for long, after other work.
  void YieldIfDue(std::function<void()> resume);

  void AwaitIdle();

 private:
  void Schedule();
  void Drain();
  void Place(Id id, const std::shared_ptr<Subject>& subject);
  Boxed& SlotAt(Slot slot);
  void Gather(const Command& command, Subject& subject, std::unique_lock<std::mutex>& lock);

  boost::asio::io_context& context_;
  std::shared_ptr<Clock> clock_;
  std::chrono::steady_clock::time_point drain_start_;
  size_t stream_bytes_ = 0;

  std::mutex mutex_;
  std::condition_variable idle_;
  Machine machine_;
  std::vector<Boxed> values_;
  std::vector<std::shared_ptr<Subject>> subjects_;
  int unfinished_ = 0;  // Drains and breaths that are posted or running.
  bool draining_ = false;
};

// The driver's side of a scope, a running flow, a provider or an undo.
class Subject : public std::enable_shared_from_this<Subject> {
 public:
  explicit Subject(std::shared_ptr<Driver> driver) : driver_(std::move(driver)) {}
  virtual ~Subject() = default;

  const std::shared_ptr<Driver>& driver() const { return driver_; }

  // Zero once it has settled. Only for the `complete` of Driver::Ask().
  Id id() const { return id_; }

  bool Tell(EventKind what, uint32_t step = kWhole, Boxed value = nullptr) const {
    return driver_->Tell(*this, {.what = what, .step = step}, std::move(value));
  }

  // Waits until it has settled, except on the driver's own thread. Returns whether it has.
  bool AwaitSettled();
  bool settled();

  // Its own error, or else the first failure of its cleanup.
  absl::Status error();
  std::vector<absl::Status> cleanup_errors();

  // For a failure that the machine knows nothing of. Only the first few are kept.
  void NoteCleanupError(absl::Status error);

  // Runs `callback` once it has settled, at once if it has.
  void WhenSettled(std::function<void()> callback);

 protected:
  friend class Driver;

  // Commands come one at a time.
  virtual void Obey(const Command& command, const Boxed& value);

  // For kGather: the list that a step makes of these.
  virtual Boxed Gather(uint32_t /*step*/, const std::vector<Boxed>& /*members*/) { return nullptr; }

  // The last chance to ask the machine about it. The driver's lock is held.
  virtual void BeforeSettling(Machine& /*machine*/) {}

  void Clean(uint32_t step, const std::function<absl::Status()>& cleanup) const;

  std::shared_ptr<Driver> driver_;

  // For what other threads read or wait for.
  std::mutex mutex_;
  std::condition_variable changed_;
  bool settled_ = false;

 private:
  void SetTimer(const Command& command);

  Id id_ = 0;
  std::map<uint32_t, Clock::TimerId> timers_;
  absl::Status error_;
  std::vector<absl::Status> cleanup_errors_;
  std::vector<std::function<void()>> when_settled_;
};

}  // namespace millrace::flow
