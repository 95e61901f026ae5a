#include "native/flow/launch.h"

#include <algorithm>
#include <set>
#include <utility>

#include "absl/cleanup/cleanup.h"

namespace millrace::flow {
namespace {

// Inputs come before what they feed. For one that is met again its first source stands in, to be
// refused.
std::vector<std::shared_ptr<Link>> InOrder(const std::shared_ptr<Link>& last) {
  std::vector<std::shared_ptr<Link>> links;
  std::set<const Link*> seen;
  for (std::vector waiting = {last}; !waiting.empty();) {
    std::shared_ptr<Link> link = std::move(waiting.back());
    waiting.pop_back();
    if (seen.insert(link.get()).second) {
      waiting.insert(waiting.end(), link->inputs.begin(), link->inputs.end());
    } else {
      while (!link->inputs.empty()) link = link->inputs.front();
    }
    links.push_back(std::move(link));
  }
  std::ranges::reverse(links);
  return links;
}

}  // namespace

absl::StatusOr<Json> Lifetime::Ask(Json request, const std::shared_ptr<Subject>& subject) {
  const auto complete = [this](Json& json) {
    json.Add("scope", id());
    json.Add("inEvery", InEvery());
  };
  return driver_->Ask(std::move(request), complete, subject);
}

void Lifetime::RunBody(const std::function<void()>& body) {
  body_thread_ = std::this_thread::get_id();
  const absl::Cleanup leave = [this] { body_thread_ = std::thread::id(); };
  body();
}

void Lifetime::MarkClosed() {
  Obey({.op = Op::kCancel}, nullptr);
  Obey({.op = Op::kSettle}, nullptr);
}

void Lifetime::Obey(const Command& command, const Boxed& value) {
  if (command.op == Op::kCancel) stop_.request_stop();
  Subject::Obey(command, value);
}

Call::Call(std::shared_ptr<Launch> launch, const Command& command, Boxed item, std::stop_token stop)
    : launch_(std::move(launch)),
      step_(command.step),
      job_(command.job),
      index_(static_cast<uint64_t>(command.number)),
      item_(std::move(item)),
      stop_(std::move(stop)) {}

// NOLINTNEXTLINE(bugprone-exception-escape): only if memory runs out.
Call::~Call() {
  if (!answered_) Fail(BadInput("a callback dropped its Reply without calling it"));
}

absl::StatusOr<Json> Call::Ask(Json request, const std::shared_ptr<Subject>& subject) {
  request.Add("step", step_);
  request.Add("job", job_);
  return launch_->driver()->Ask(
      std::move(request), [this](Json& json) { json.Add("flow", launch_->id()); }, subject);
}

std::shared_ptr<Lifetime> Call::lifetime() {
  const std::scoped_lock lock(mutex_);
  if (lifetime_ != nullptr) return lifetime_;
  lifetime_ = std::make_shared<Lifetime>(launch_->driver());
  if (answered_ || Ask(Json::Object({{"ask", "callScope"}}), lifetime_).value_or(Json()).is_null())
    lifetime_->MarkClosed();
  return lifetime_;
}

void Call::Answer(EventKind verdict, Boxed value) {
  std::unique_lock lock(mutex_);
  if (std::exchange(answered_, true)) return;
  lock.unlock();
  launch_->driver()->Tell(*launch_, {.what = verdict, .step = step_, .job = job_},
                          std::move(value));
}

void Call::Fail(absl::Status error) {
  const bool expected = ErrorCode(error) == "EXPECTED";
  Answer(expected ? EventKind::kExpected : EventKind::kThrew, Box(std::move(error)));
}

void Call::AnswerWithKey(const std::string& key) {
  const bool repeats =
      Ask(Json::Object({{"ask", "repeats"}, {"key", key}})).value_or(Json()).is_true();
  Answer(repeats ? EventKind::kNo : EventKind::kYes);
}

std::shared_ptr<Launch> Launch::Start(const std::shared_ptr<Lifetime>& owner,
                                      const std::shared_ptr<Link>& last) {
  auto launch = std::make_shared<Launch>(owner->driver());
  launch->owner_ = owner;
  absl::Status refusal = last->refusal;
  const std::vector<std::shared_ptr<Link>> links = InOrder(last);
  for (const auto& link : links) {
    if (link->home != nullptr && link->home->driver() != owner->driver())
      refusal = BadOption("a flow cannot have sources of another Host");
    launch->stages_.push_back({link});
  }

  std::vector<Link*> newly_claimed;
  const auto describe = [&](Json& request) {
    Json steps = Json::Array();
    for (const auto& link : links) {
      Json step = link->plan;
      if (link->home != nullptr) {
        const bool claimed = link->claimed.exchange(true);
        if (!claimed) newly_claimed.push_back(link.get());
        step.Add("claimed", claimed);
        step.Add("key", steps.items().size());
        step.Add("scope", link->home->id());
        if (link->provider != nullptr) step.Add("provider", link->provider->id());
      }
      steps.Push(std::move(step));
    }
    request.Add("scope", owner->id());
    request.Add("steps", std::move(steps));
  };
  if (refusal.ok())
    refusal = owner->driver()->Ask(Json::Object({{"ask", "launch"}}), describe, launch).status();
  if (refusal.ok()) return launch;
  for (Link* link : newly_claimed) link->claimed = false;
  launch->Obey({.op = Op::kSettle, .slot = 1}, Box(refusal));
  return launch;
}

void Launch::Then(std::function<void()> callback) {
  WhenSettled([owner = owner_, callback = std::move(callback)] {
    const absl::Status status = Guarded([&] {
      callback();
      return absl::OkStatus();
    });
    if (const auto scope = owner.lock(); scope != nullptr && !status.ok())
      scope->NoteCleanupError(status);
  });
}

Json Launch::Status() {
  Json last;
  const auto complete = [&](Json& request) {
    request.Add("flow", id());
    last = last_status_;
  };
  return driver_->Ask(Json::Object({{"ask", "status"}}), complete).value_or(last);
}

void Launch::BeforeSettling(Machine& machine) {
  last_status_ = machine.Ask(Json::Object({{"ask", "status"}, {"flow", id()}})).value_or(Json());
}

bool Launch::undecided() {
  const std::scoped_lock lock(mutex_);
  return undecided_;
}

std::deque<Boxed> Launch::TakePublished() {
  const std::scoped_lock lock(mutex_);
  return std::exchange(published_, {});
}

absl::StatusOr<Boxed> Launch::Next() {
  if (!settled() && driver_->IsOwnThread())
    return Unsupported("Next() would block the thread that must answer it; use ForEach()");
  Tell(EventKind::kDemand);
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [this] { return !published_.empty() || quietly_cancelled_ || settled_; });
  if (!published_.empty()) {
    Boxed item = std::move(published_.front());
    published_.pop_front();
    return item;
  }
  if (quietly_cancelled_) return nullptr;
  lock.unlock();
  MR_RETURN_IF_ERROR(error());
  return nullptr;
}

void Launch::Change(const std::function<void()>& change) {
  const std::scoped_lock lock(mutex_);
  change();
  changed_.notify_all();
}

void Launch::Obey(const Command& command, const Boxed& value) {
  if (command.op == Op::kPublish) return Change([&] { published_.push_back(value); });
  if (command.op == Op::kCancel) return Change([&] { quietly_cancelled_ = command.slot == 0; });
  if (command.step < stages_.size() && command.op != Op::kSettle)
    return ObeyStep(stages_[command.step], command, value);
  if (command.op == Op::kSettle) {
    stages_.clear();
    Change([&] { undecided_ = static_cast<Reason>(command.job) == Reason::kUndecided; });
  }
  Subject::Obey(command, value);
}

void Launch::ObeyStep(Stage& stage, const Command& command, const Boxed& value) {
  const Link& link = *stage.link;
  const Port port = {shared_from_this(), command.step};
  const auto guarded = [](const auto& code) {
    return Guarded([&] {
      code();
      return absl::OkStatus();
    });
  };
  switch (command.op) {
    case Op::kCall: {
      const auto call = std::make_shared<Call>(std::static_pointer_cast<Launch>(port.subject),
                                               command, value, stage.stop.get_token());
      if (absl::Status thrown = guarded([&] { link.call(call); }); !thrown.ok())
        call->Fail(std::move(thrown));
      break;
    }
    case Op::kPull:
    case Op::kOpen:
      if (absl::Status thrown = guarded([&] { link.start(port); }); !thrown.ok())
        port.Fail(std::move(thrown));
      if (command.op == Op::kOpen) Tell(EventKind::kOpened, command.step);
      break;
    case Op::kFeed: link.feed(command.slot != 0 ? value : nullptr); break;
    case Op::kClose: Clean(command.step, link.close); break;
    case Op::kAbort:
      (command.job == 1 ? std::exchange(stage.stop, {}) : stage.stop).request_stop();
      break;
    case Op::kYield:
      driver_->YieldIfDue([port] { port.subject->Tell(EventKind::kResume, port.step); });
      break;
    default: Subject::Obey(command, value);
  }
}

}  // namespace millrace::flow
