// What the typed templates call in the library. Programs use scope.h, and nothing of this.

#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/base/json.h"
#include "core/base/status.h"

namespace millrace::flow {

class Call;       // One run of a callback.
class HotSource;  // A queue or a hub.
class Launch;     // A flow from its terminal's call until its cleanup is done.
class Lifetime;   // A scope's state.
class Subject;    // Any of the last three.

// A value of the type that its flow knows it to have, or an absl::Status where it is an error.
using Boxed = std::shared_ptr<void>;

template <typename T>
Boxed Box(T value) {
  return std::make_shared<T>(std::move(value));
}

template <typename T>
const T& Unbox(const Boxed& boxed) {
  return *static_cast<const T*>(boxed.get());
}

// A source's way into its running flow, or a provider's way to its readers.
struct Port {
  // Returns whether it was taken.
  bool Give(Boxed item) const;
  void End() const;
  void Fail(absl::Status error) const;

  std::shared_ptr<Subject> subject;
  uint32_t step = 0;
};

// One call in a flow's chain.
struct Link {
  Json plan;  // As the flow machine reads it, but for the ids.
  std::vector<std::shared_ptr<Link>> inputs;
  absl::Status refusal;  // Of it, or of one before it.

  std::function<void(const std::shared_ptr<Call>&)> call;
  std::function<Boxed(const std::vector<Boxed>&)> gather;

  // Of a source. `start` pulls one that is pulled, and opens one that pushes.
  std::shared_ptr<Subject> home;
  std::shared_ptr<Subject> provider;
  std::function<void(const Port&)> start;
  std::function<void(const Boxed&)> feed;
  std::function<absl::Status()> close;
  std::atomic<bool> claimed = false;
};

// Checks its options, and keeps the first refusal in its chain.
std::shared_ptr<Link> MakeLink(Lifetime& scope, std::string_view kind, Json options,
                               std::vector<std::shared_ptr<Link>> inputs = {});

void MakeLineCutter(Link& link, const Lifetime& owner);

// Runs the body of an Every() on this scope.
void RunBody(Lifetime& scope, const std::function<void()>& body);

// Calls. Only the first answer counts.

enum class Decision : uint8_t { kYes, kNo, kUndecided };

const Boxed& ItemOf(const Call& call);
void Decide(Call& call, Decision decision);
void AnswerWithValue(Call& call, Boxed value);
void AnswerWithKey(Call& call, const std::string& key);
void AnswerWithError(Call& call, absl::Status error);

// Running flows.

// `last` is the terminal. One that is refused has settled with the reason.
std::shared_ptr<Launch> Start(const std::shared_ptr<Lifetime>& owner,
                              const std::shared_ptr<Link>& last);

// Waits until it has settled, except on the host's own thread. Returns whether it has.
bool AwaitSettled(Launch& launch);

// Runs `callback` once it has settled, at once if it has. What that throws goes to its scope.
void WhenSettled(Launch& launch, std::function<void()> callback);

// Of one that has settled.
absl::Status OutcomeOf(Launch& launch);

// All that has reached the terminal and has not been taken.
std::deque<Boxed> TakePublished(Launch& launch);
uint64_t CountPublished(Launch& launch);

// Asks a subscription for an item and waits. Null at its end, or as soon as it is cancelled.
absl::StatusOr<Boxed> NextItem(Launch& launch);

// Queues and hubs.

Port PortOf(const std::shared_ptr<HotSource>& source);
absl::Status Put(HotSource& queue, Boxed item);
std::shared_ptr<Link> MakeReader(HotSource& source, const std::shared_ptr<Lifetime>& scope,
                                 Json options);

// Says that its provider has gone.
void Abandon(HotSource& source);

}  // namespace millrace::flow
