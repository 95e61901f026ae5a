#include "native/base/threaded_engine.h"

#include <chrono>
#include <condition_variable>
#include <deque>
#include <future>
#include <optional>
#include <thread>

namespace millrace {

using runtime::Envelope;
using runtime::Id;
using runtime::Message;

// A worker, its mailbox and its thread. Whichever thread has claimed it may use the worker.
class ThreadedEngine::WorkerThread {
 public:
  WorkerThread(ThreadedEngine& owner, const runtime::EngineOptions& options, uint32_t index)
      : owner_(owner), worker_(options, index), thread_([this] { Serve(); }) {}

  // With `claim`, returns whether the caller has claimed it and so must call Work().
  bool Post(Message message, bool claim) {
    const std::scoped_lock lock(mutex_);
    mailbox_.push_back(std::move(message));
    if (claimed_) return false;
    if (!claim) wake_.notify_one();
    return claimed_ = claim;
  }

  // Goes on until there is nothing to do, or it has done `enough`, and then gives up the claim.
  void Work(absl::FunctionRef<bool()> enough) {
    std::unique_lock lock(mutex_);
    while (!stopped_ && HasWork() && !enough()) {
      std::deque<Message> messages = std::exchange(mailbox_, {});
      const bool news_is_due = NewsIsDue();
      if (news_is_due) news_due_.reset();
      lock.unlock();
      for (; !messages.empty(); messages.pop_front()) {
        worker_.Receive(std::move(messages.front()));
        DeliverEnvelopes();
      }
      if (worker_.busy()) worker_.Step();
      if (news_is_due) worker_.SendNews();
      DeliverEnvelopes();
      lock.lock();
      busy_ = worker_.busy();
    }
    claimed_ = false;
    const bool has_fresh_news = !news_due_ && worker_.has_news();
    if (has_fresh_news) news_due_ = Clock::now() + std::chrono::milliseconds(kReportDelayMs);
    if (has_fresh_news || HasWork()) wake_.notify_one();
  }

  void Stop() {
    {
      const std::scoped_lock lock(mutex_);
      stopped_ = true;
      wake_.notify_one();
    }
    if (thread_.joinable()) thread_.join();
  }

 private:
  using Clock = std::chrono::steady_clock;

  bool NewsIsDue() const { return news_due_ && Clock::now() >= *news_due_; }
  bool HasWork() const { return !mailbox_.empty() || busy_ || NewsIsDue(); }

  void DeliverEnvelopes() {
    for (Envelope& envelope : worker_.TakeEnvelopes()) owner_.Deliver(std::move(envelope));
  }

  void Serve() {
    std::unique_lock lock(mutex_);
    while (!stopped_) {
      if (!claimed_ && HasWork()) {
        claimed_ = true;
        lock.unlock();
        Work([] { return false; });
        lock.lock();
      } else if (news_due_ && !NewsIsDue()) {
        wake_.wait_until(lock, Clock::time_point(*news_due_));
      } else if (claimed_ || !HasWork()) {
        wake_.wait(lock);
      }
    }
  }

  ThreadedEngine& owner_;
  runtime::Worker worker_;

  std::mutex mutex_;  // Guards the rest.
  std::condition_variable wake_;
  std::deque<Message> mailbox_;
  bool claimed_ = false;
  bool busy_ = false;
  bool stopped_ = false;
  std::optional<Clock::time_point> news_due_;
  std::thread thread_;
};

ThreadedEngine::ThreadedEngine(const runtime::EngineOptions& options, Observer observer)
    : observer_(std::move(observer)), engine_(options) {
  for (uint32_t index = 0; index < options.workers; ++index)
    threads_.push_back(std::make_unique<WorkerThread>(*this, options, index));
}

ThreadedEngine::~ThreadedEngine() { Stop(); }

void ThreadedEngine::Stop() {
  for (const auto& thread : threads_) thread->Stop();
  std::unique_lock lock(mutex_);
  stopped_ = true;
  // What they hold may call again as it goes.
  const auto unanswered = std::exchange(callbacks_, {});
  lock.unlock();
}

absl::StatusOr<Id> ThreadedEngine::Start(Call call, std::function<void(Outcome)> done) {
  return Begin(call, std::move(done), nullptr);
}

ThreadedEngine::Outcome ThreadedEngine::Run(Call call, absl::FunctionRef<void(Id)> started) {
  const auto promise = std::make_shared<std::promise<Outcome>>();
  std::future<Outcome> outcome = promise->get_future();
  WorkerThread* claimed = nullptr;
  const auto done = [promise](Outcome answer) { promise->set_value(std::move(answer)); };
  MR_ASSIGN_OR_RETURN(const Id id, Begin(call, done, &claimed));
  started(id);
  if (claimed != nullptr) {
    claimed->Work(
        [&] { return outcome.wait_for(std::chrono::seconds(0)) == std::future_status::ready; });
  }
  return outcome.get();
}

absl::StatusOr<Id> ThreadedEngine::Begin(Call call, std::function<void(Outcome)> done,
                                         WorkerThread** claimed) {
  std::unique_lock lock(mutex_);
  if (stopped_) return Closed("the engine has stopped");
  MR_ASSIGN_OR_RETURN(const Id id, call(engine_));
  callbacks_[id] = std::move(done);
  Flush(std::move(lock), claimed);
  return id;
}

void ThreadedEngine::Deliver(Envelope envelope) {
  if (envelope.to != runtime::kEngine) {
    threads_[envelope.to]->Post(std::move(envelope.message), /*claim=*/false);
    return;
  }
  std::unique_lock lock(mutex_);
  engine_.Receive(std::move(envelope.message));
  Flush(std::move(lock), nullptr);
}

// Messages are posted under the lock, which keeps their order. Callbacks may call again.
void ThreadedEngine::Flush(std::unique_lock<std::mutex> lock, WorkerThread** claimed) {
  for (Envelope& envelope : engine_.TakeEnvelopes()) {
    WorkerThread& thread = *threads_[envelope.to];
    if (thread.Post(std::move(envelope.message), claimed != nullptr && *claimed == nullptr))
      *claimed = &thread;
  }
  std::vector<runtime::Event> events = engine_.TakeEvents();
  std::vector<std::function<void(Outcome)>> callbacks;
  for (const runtime::Event& event : events) {
    const bool answers =
        event.kind == runtime::Event::Kind::kAnswered && callbacks_.contains(event.id);
    callbacks.push_back(answers ? std::move(callbacks_.extract(event.id).mapped()) : nullptr);
  }
  lock.unlock();
  for (size_t i = 0; i < events.size(); ++i) {
    runtime::Event& event = events[i];
    if (callbacks[i])
      callbacks[i](event.status.ok() ? Outcome(std::move(event.answer)) : event.status);
    if (event.kind != runtime::Event::Kind::kAnswered && observer_) observer_(event);
  }
}

}  // namespace millrace
