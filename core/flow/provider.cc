#include "core/flow/provider.h"

#include <utility>

#include "core/flow/errors.h"
#include "core/flow/run.h"

namespace millrace::flow {
namespace {

class Queue final : public Provider, public std::enable_shared_from_this<Queue> {
 public:
  Queue(MachineState& machine, const BufferSpec& spec, uint64_t replay, uint64_t most_waiting)
      : Provider(machine), buffer_(machine, spec), replay_(replay), most_waiting_(most_waiting) {}

  absl::Status CheckReader(const Step& step) const override {
    if (step.count <= replay_) return absl::OkStatus();
    return BadOption("a 'replay' of ", step.count, " is more than the ", replay_,
                     " that the queue keeps");
  }

  bool is_exclusive() const override { return true; }
  bool is_taken() const override { return reader_ != nullptr; }

  Json Status() const override {
    const std::string_view open = paused_ ? "paused" : "active";
    return Json::Object({{"state", ending_ || buffer_.ending() ? "closed" : open},
                         {"buffered", buffer_.size()},
                         {"dropped", buffer_.dropped},
                         {"waiting", waiting_.size()},
                         {"readers", is_taken() ? 1 : 0}});
  }

  Slot On(const Event& event) override {
    if (settled()) return 0;
    const Value value = machine_.NewValue();
    bool kept = true;
    switch (event.what) {
      case EventKind::kItem: kept = !ending_ && !paused_ && Add(value); break;
      case EventKind::kPut: Put(value); break;
      case EventKind::kEnd: EndAfterWaiting({}); break;
      case EventKind::kStop: Undo(); break;
      case EventKind::kFail: EndAfterWaiting({Reason::kFailed, value}); break;
      default:
        if (TakeTimer(event)) buffer_.full() ? Pause() : Resume();
    }
    if (reader_ != nullptr) reader_->Poke();
    return kept ? value.slot() : 0;
  }

  // A producer that waits may be above it on the stack, and so cannot be left until its turn.
  void Cancel(const Cause& /*cause*/) override {
    cancelled_ = true;
    if (waiting_.empty()) return;
    RefuseWaiting(NoRoomError());
    ending_.reset();  // Without those items it would pass for a whole one.
  }

 private:
  class Reader final : public BufferedSource {
   public:
    Reader(Run& run, uint32_t place, const std::shared_ptr<Queue>& queue, size_t replay)
        : BufferedSource(run, place, {queue, &queue->buffer_}),
          queue_(*queue),
          replayed_(
              queue->taken_.end() - static_cast<ptrdiff_t>(std::min(replay, queue->taken_.size())),
              queue->taken_.end()) {
      queue_.reader_ = this;
    }

    bool paused() const override { return !closed_ && queue_.paused_; }

   private:
    void Ask() override { replayed_.empty() ? BufferedSource::Ask() : Post(Op::kWake); }

    void OnWake() override {
      if (replayed_.empty()) return BufferedSource::OnWake();
      Value item = std::move(replayed_.front());
      replayed_.pop_front();
      Give(std::move(item));
    }

    Value Take() override { return queue_.Take(); }

    void Detach() override {
      BufferedSource::Detach();
      replayed_.clear();
      queue_.reader_ = nullptr;
    }

    Queue& queue_;
    std::deque<Value> replayed_;
  };

  std::unique_ptr<Source> Read(Run& run, uint32_t place, const Step& step) override {
    return std::make_unique<Reader>(run, place, shared_from_this(), step.count);
  }

  void TellReadersItIsGone() override {
    Cancel({});
    if (!buffer_.ending()) buffer_.End({Reason::kFailed, machine_.NewError(ProviderGone())});
    paused_ = false;
    if (reader_ != nullptr) reader_->Poke();
  }

  Value NoRoomError() {
    return machine_.NewError(Cancelled("the queue's scope closed before it had room"));
  }

  bool Add(const Value& item) {
    const bool added = buffer_.Add(item);
    if (buffer_.spec().overflow == BufferSpec::Overflow::kBlock && buffer_.full() && !paused_)
      Pause();
    return added;
  }

  void Put(const Value& item) {
    Value refusal;
    if (ending_) {
      refusal =
          ending_->normal() ? machine_.NewError(Closed("this queue has ended")) : ending_->error;
    } else if (!paused_ && (Add(item) || !paused_)) {
      refusal = buffer_.ending() ? buffer_.ending()->error : Value();
    } else if (cancelled_) {
      refusal = NoRoomError();
    } else if (waiting_.size() < most_waiting_) {
      return waiting_.push_back(item);
    } else {
      refusal = machine_.NewError(PastLimit("more puts are waiting than limits.queue, of ",
                                            most_waiting_, "; await each one"));
    }
    Post(Op::kAdmit, std::move(refusal), /*job=*/waiting_.size());
  }

  Value Take() {
    Value item = buffer_.Take();
    if (replay_ > 0) taken_.push_back(item);
    if (taken_.size() > replay_) taken_.pop_front();
    if (paused_ && !buffer_.spec().resume_after) Resume();
    return item;
  }

  void Pause() {
    paused_ = true;
    if (const std::optional<double> ms = buffer_.spec().resume_after) SetTimer(*ms);
  }

  void Resume() {
    paused_ = false;
    for (; !waiting_.empty() && !buffer_.full(); waiting_.pop_front()) {
      Add(waiting_.front());
      Post(Op::kAdmit);
    }
    if (buffer_.full() && !paused_) Pause();
    if (ending_) EndAfterWaiting(*ending_);
  }

  void EndAfterWaiting(const Ending& ending) {
    if (!ending_) ending_ = ending;
    if (!ending_->normal()) RefuseWaiting(ending_->error);
    if (!waiting_.empty()) return;
    buffer_.End(*ending_);
    paused_ = false;
    ClearTimer();
  }

  void RefuseWaiting(const Value& error) {
    for (; !waiting_.empty(); waiting_.pop_front()) Post(Op::kAdmit, error);
  }

  Buffer buffer_;
  uint64_t replay_;
  uint64_t most_waiting_;
  std::deque<Value> taken_;  // The last `replay_` that readers took.
  std::deque<Value> waiting_;
  std::optional<Ending> ending_;
  bool paused_ = false;
  bool cancelled_ = false;
  Reader* reader_ = nullptr;
};

class Hub final : public Provider, public std::enable_shared_from_this<Hub> {
 public:
  explicit Hub(MachineState& machine) : Provider(machine) {}

  Json Status() const override {
    return Json::Object({{"state", ending_ ? "closed" : "active"},
                         {"buffered", 0},
                         {"dropped", 0},
                         {"waiting", 0},
                         {"readers", readers_.size()}});
  }

  Slot On(const Event& event) override {
    if (event.what == EventKind::kStop) Undo();
    if (ending_) return 0;
    const Value value = machine_.NewValue();
    if (event.what == EventKind::kItem) {
      for (Reader* reader : readers_) reader->Add(value);
    } else {
      End(event.what == EventKind::kFail ? Ending{Reason::kFailed, value} : Ending{});
    }
    return value.slot();
  }

  void TellReadersItIsGone() override {
    if (!ending_) End({Reason::kFailed, machine_.NewError(ProviderGone())});
  }

  std::unique_ptr<Source> Read(Run& run, uint32_t place, const Step& step) override {
    auto reader = std::make_unique<Reader>(run, place, step.buffer, shared_from_this());
    if (ending_) reader->AddEnd(*ending_);
    return reader;
  }

  void End(const Ending& ending) {
    ending_ = ending;
    for (Reader* reader : readers_) reader->AddEnd(ending);
  }

 private:
  class Reader final : public BufferedSource {
   public:
    Reader(Run& run, uint32_t place, const BufferSpec& spec, std::shared_ptr<Hub> hub)
        : BufferedSource(run, place, std::make_shared<Buffer>(run.machine(), spec)),
          hub_(std::move(hub)),
          place_(hub_->readers_.insert(hub_->readers_.end(), this)) {}

    void Add(const Value& item) {
      buffer_->Add(item);
      Poke();
    }

    void AddEnd(const Ending& ending) {
      buffer_->End(ending);
      Poke();
    }

   private:
    void Detach() override {
      BufferedSource::Detach();
      DiscardBuffered();
      hub_->readers_.erase(place_);
    }

    std::shared_ptr<Hub> hub_;
    std::list<Reader*>::iterator place_;
  };

  std::list<Reader*> readers_;
  std::optional<Ending> ending_;
};

}  // namespace

absl::StatusOr<Provider*> Provider::CreateQueue(MachineState& machine, const Json& options,
                                                const Limits& limits) {
  Options reader(options, "a queue");
  const uint64_t replay = reader.Count("replay").value_or(0);
  MR_ASSIGN_OR_RETURN(const BufferSpec spec, BufferSpec::Read(reader, limits, /*can_wait=*/true));
  if (replay > limits.queue)
    return PastLimit("a 'replay' of ", replay, " passes limits.queue, of ", limits.queue);
  return machine.Adopt<Queue>(spec, replay, limits.queue).get();
}

void Provider::AddDependent(const std::shared_ptr<Owned>& dependent) {
  std::erase_if(dependents_, [](const auto& each) { return each.expired(); });
  dependents_.push_back(dependent);
}

void Provider::Undo() {
  if (settled()) return;
  for (const std::weak_ptr<Owned>& each : std::exchange(dependents_, {})) {
    if (const std::shared_ptr<Owned> dependent = each.lock()) {
      dependent->Cancel({});
      dependent->Undo();
    }
  }
  TellReadersItIsGone();
  Settle();
}

Provider* Provider::CreateHub(MachineState& machine) { return machine.Adopt<Hub>().get(); }

std::unique_ptr<Source> Provider::CreateReader(Run& run, uint32_t place, const Step& step) {
  auto* provider = static_cast<Provider*>(run.machine().Find(step.provider).get());
  if (provider != nullptr) return provider->Read(run, place, step);
  const auto gone = std::make_shared<Hub>(run.machine());
  gone->End({Reason::kFailed, run.machine().NewError(ProviderGone("before this flow began"))});
  return gone->Read(run, place, step);
}

}  // namespace millrace::flow
