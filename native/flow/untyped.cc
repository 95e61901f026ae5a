#include "native/flow/untyped.h"

#include "native/flow/callbacks.h"
#include "native/flow/hot_source.h"
#include "native/flow/launch.h"

namespace millrace::flow {

bool Port::Give(Boxed item) const { return subject->Tell(EventKind::kItem, step, std::move(item)); }

void Port::End() const { subject->Tell(EventKind::kEnd, step); }

void Port::Fail(absl::Status error) const {
  subject->Tell(EventKind::kFail, step, Box(std::move(error)));
}

void RunBody(Lifetime& scope, const std::function<void()>& body) { scope.RunBody(body); }

const Boxed& ItemOf(const Call& call) { return call.item(); }

void Decide(Call& call, Decision decision) {
  switch (decision) {
    case Decision::kYes: return call.Answer(EventKind::kYes);
    case Decision::kNo: return call.Answer(EventKind::kNo);
    case Decision::kUndecided: return call.Answer(EventKind::kUndecided);
  }
}

void AnswerWithValue(Call& call, Boxed value) { call.Answer(EventKind::kValue, std::move(value)); }

void AnswerWithKey(Call& call, const std::string& key) { call.AnswerWithKey(key); }

void AnswerWithError(Call& call, absl::Status error) { call.Fail(std::move(error)); }

std::shared_ptr<Launch> Start(const std::shared_ptr<Lifetime>& owner,
                              const std::shared_ptr<Link>& last) {
  return Launch::Start(owner, last);
}

bool AwaitSettled(Launch& launch) { return launch.AwaitSettled(); }

void WhenSettled(Launch& launch, std::function<void()> callback) {
  launch.Then(std::move(callback));
}

absl::Status OutcomeOf(Launch& launch) {
  MR_RETURN_IF_ERROR(launch.error());
  return launch.undecided() ? UndecidedError() : absl::OkStatus();
}

std::deque<Boxed> TakePublished(Launch& launch) { return launch.TakePublished(); }

uint64_t CountPublished(Launch& launch) { return launch.Status()["published"].count(); }

absl::StatusOr<Boxed> NextItem(Launch& launch) {
  MR_ASSIGN_OR_RETURN(Boxed item, launch.Next());
  if (item == nullptr && launch.undecided()) return UndecidedError();
  return item;
}

Port PortOf(const std::shared_ptr<HotSource>& source) { return {source, kWhole}; }

absl::Status Put(HotSource& queue, Boxed item) { return queue.Put(std::move(item)); }

std::shared_ptr<Link> MakeReader(HotSource& source, const std::shared_ptr<Lifetime>& scope,
                                 Json options) {
  return source.Reader(scope, std::move(options));
}

void Abandon(HotSource& source) { source.Tell(EventKind::kStop); }

}  // namespace millrace::flow
