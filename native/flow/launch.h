// Scopes, calls and running flows, without their types.

#pragma once

#include <atomic>
#include <deque>
#include <stop_token>
#include <string>
#include <thread>

#include "native/flow/driver.h"

namespace millrace::flow {

// A scope's state.
class Lifetime final : public Subject {
 public:
  using Subject::Subject;

  // Asks the machine something of this scope.
  absl::StatusOr<Json> Ask(Json request, const std::shared_ptr<Subject>& subject = nullptr);

  std::stop_token stop_token() const { return stop_.get_token(); }

  // Runs the body of an Every() on this scope.
  void RunBody(const std::function<void()>& body);
  bool InEvery() const { return body_thread_ == std::this_thread::get_id(); }

  // For one that never began.
  void MarkClosed();

 private:
  void Obey(const Command& command, const Boxed& value) override;

  std::stop_source stop_;
  std::atomic<std::thread::id> body_thread_;
};

// One run of a callback. If it goes without having been answered, its flow fails.
class Call {
 public:
  Call(std::shared_ptr<Launch> launch, const Command& command, Boxed item, std::stop_token stop);
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;
  ~Call();

  uint64_t index() const { return index_; }
  const Boxed& item() const { return item_; }
  std::stop_token stop_token() const { return stop_; }
  std::shared_ptr<Lifetime> lifetime();

  // Only the first answer counts.
  void Answer(EventKind verdict, Boxed value = nullptr);
  void Fail(absl::Status error);
  void AnswerWithKey(const std::string& key);

 private:
  absl::StatusOr<Json> Ask(Json request, const std::shared_ptr<Subject>& subject = nullptr);

  std::shared_ptr<Launch> launch_;
  uint32_t step_;
  uint32_t job_;
  uint64_t index_;
  Boxed item_;
  std::stop_token stop_;

  std::mutex mutex_;
  bool answered_ = false;
  std::shared_ptr<Lifetime> lifetime_;
};

// A flow from its terminal's call until its cleanup is done.
class Launch final : public Subject {
 public:
  // `last` is the terminal. One that is refused has settled with the reason.
  static std::shared_ptr<Launch> Start(const std::shared_ptr<Lifetime>& owner,
                                       const std::shared_ptr<Link>& last);

  using Subject::Subject;

  // As the core's Run::Status().
  Json Status();
  bool undecided();

  // As WhenSettled(), for a user's callback. What that throws goes to the flow's scope.
  void Then(std::function<void()> callback);

  // All that has reached the terminal and has not been taken.
  std::deque<Boxed> TakePublished();

  // Asks a subscription for an item and waits. Null at its end, or as soon as it is cancelled.
  absl::StatusOr<Boxed> Next();

 private:
  struct Stage {
    std::shared_ptr<Link> link;
    std::stop_source stop;
  };

  void Obey(const Command& command, const Boxed& value) override;
  void BeforeSettling(Machine& machine) override;
  Boxed Gather(uint32_t step, const std::vector<Boxed>& members) override {
    return stages_[step].link->gather(members);
  }
  void ObeyStep(Stage& stage, const Command& command, const Boxed& value);
  void Change(const std::function<void()>& change);

  std::weak_ptr<Lifetime> owner_;
  std::vector<Stage> stages_;
  Json last_status_;  // Under the driver's lock.

  std::deque<Boxed> published_;
  bool quietly_cancelled_ = false;
  bool undecided_ = false;
};

}  // namespace millrace::flow
