#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "native/flow/terminals.h"

namespace millrace {

struct CallbackOptions {
  bool concurrent = false;
};

namespace flow {

template <typename T>
std::vector<T> UnboxAll(const auto& boxes) {
  std::vector<T> items;
  items.reserve(boxes.size());
  for (const Boxed& boxed : boxes) items.push_back(Unbox<T>(boxed));
  return items;
}

}  // namespace flow

// An ordered, lazy, single-use sequence of T, under the rules of docs/reference/flows.md. A Scope
// makes them.
//
// Callbacks run one at a time on the host's io_context. Each takes `(const T&)` or `(const T&,
// const Context&)` and returns its result, perhaps in an absl::StatusOr; or it takes a Reply as
// well, and answers later.
template <typename T>
class [[nodiscard]] Flow {
 public:
  using Milliseconds = std::chrono::milliseconds;

  Flow(std::shared_ptr<flow::Lifetime> owner, std::shared_ptr<flow::Link> link)
      : owner_(std::move(owner)), link_(std::move(link)) {}

  // What is wrong with the options so far. A terminal gives the same.
  const absl::Status& refusal() const { return link_->refusal; }

  template <typename Callback,
            typename U = typename flow::WithoutStatus<flow::ReturnOf<Callback, T>>::Type>
  Flow<U> Map(Callback callback, CallbackOptions options = {}) const {
    return MapAsync<U>(std::move(callback), options);
  }

  // For a callback that takes a Reply<U>.
  template <typename U, typename Callback>
  Flow<U> MapAsync(Callback callback, CallbackOptions options = {}) const {
    return {owner_, Calling<T, U>("map", std::move(callback), ToJson(options))};
  }

  template <typename Predicate>
  Flow Filter(Predicate predicate, CallbackOptions options = {}) const {
    return {owner_, Calling<T, Verdict>("filter", std::move(predicate), ToJson(options))};
  }

  // `handler` takes an ExpectedError(), and gives a Recovery<T>.
  template <typename Handler>
  Flow Recover(Handler handler, CallbackOptions options = {}) const {
    return {owner_,
            Calling<absl::Status, Recovery<T>>("recover", std::move(handler), ToJson(options))};
  }

  Flow Take(uint64_t n) const { return {owner_, Then("take", Json::Object({{"n", n}}))}; }
  Flow Drop(uint64_t n) const { return {owner_, Then("drop", Json::Object({{"n", n}}))}; }

  Flow<std::vector<T>> Chunk(uint64_t n) const {
    return Gathering(Then("chunk", Json::Object({{"n", n}})));
  }

  Flow<std::vector<T>> Window(uint64_t size, uint64_t step = 1) const {
    return Gathering(Then("window", Json::Object({{"size", size}, {"step", step}})));
  }

  template <typename Predicate>
  Flow<std::vector<T>> ChunkBy(Predicate predicate) const {
    return Gathering(Calling<T, Verdict>("chunkBy", std::move(predicate)));
  }

  Flow Merge(const std::vector<Flow>& others) const {
    std::vector inputs = {link_};
    for (const Flow& other : others) inputs.push_back(other.link_);
    return {owner_,
            flow::MakeLink(*owner_, "merge", Json::Object({{"inputs", inputs.size()}}), inputs)};
  }

  Flow Timeout(Milliseconds wait) const {
    return {owner_, Then("timeout", Json::Object({{"ms", wait.count()}}))};
  }
  Flow Debounce(Milliseconds quiet) const {
    return {owner_, Then("debounce", Json::Object({{"ms", quiet.count()}}))};
  }

  Flow Throttle(Milliseconds interval, bool trailing = false) const {
    return {owner_,
            Then("throttle", Json::Object({{"ms", interval.count()}, {"trailing", trailing}}))};
  }

  Flow Latest() const { return {owner_, Then("latest")}; }

  // `callback` takes a Reply<U>. A new item stops the running call, whose reply is then ignored.
  template <typename U, typename Callback>
  Flow<U> SwitchMap(Callback callback) const {
    return {owner_, Calling<T, U>("switchMap", std::move(callback))};
  }

  // Fails at an event for which `check` gives an error, and drops one whose `key` is among the last
  // `dedup`.
  Flow Events(std::function<absl::Status(const T&)> check,
              std::function<std::string(const T&)> key = nullptr,
              std::optional<uint64_t> dedup = {}) const {
    const auto validate = [check = std::move(check)](const T& event) -> absl::Status {
      const absl::Status fault = check(event);
      return fault.ok()
                 ? fault
                 : WithCode("ASYNC_STREAM_SCHEMA",
                            absl::StrCat("an event does not fit its schema: ", fault.message()));
    };
    Flow checked(owner_, Calling<T, Done>("validate", validate));
    if (!key) return checked;
    const auto link =
        checked.Then("dedup", Json::Object({{"dedup", dedup ? Json(*dedup) : Json()}}));
    link->call = [key = std::move(key)](const std::shared_ptr<flow::Call>& call) {
      flow::AnswerWithKey(*call, key(flow::Unbox<T>(flow::ItemOf(*call))));
    };
    return {owner_, link};
  }

  Flow Lines() const
    requires std::same_as<T, std::string>
  {
    const auto link = Then("recut");
    flow::MakeLineCutter(*link, *owner_);
    return {owner_, link};
  }

  Running<std::vector<T>> Collect() const {
    return {Start(Then("collect")),
            [](flow::Launch& launch) { return flow::UnboxAll<T>(flow::TakePublished(launch)); }};
  }

  Running<uint64_t> Count() const { return {Start(Then("count")), flow::CountPublished}; }

  Running<std::optional<T>> First() const { return {Start(Then("first")), Found}; }

  template <typename Predicate>
  Running<std::optional<T>> Find(Predicate predicate) const {
    return {Start(Calling<T, Verdict>("find", std::move(predicate))), Found};
  }

  template <typename Predicate>
  Running<bool> All(Predicate predicate) const {
    return {Start(Calling<T, Verdict>("all", std::move(predicate))),
            [](flow::Launch& launch) { return flow::TakePublished(launch).empty(); }};
  }

  // `reducer` takes the total and an item.
  template <typename Total, typename Reducer>
  Running<Total> Reduce(Reducer reducer, Total initial) const {
    const auto total = std::make_shared<Total>(std::move(initial));
    auto add = [total, reducer = std::move(reducer)](const T& item) mutable {
      *total = reducer(std::move(*total), item);
    };
    return {Start(Calling<T, Done>("reduce", std::move(add))),
            [total](flow::Launch&) { return std::move(*total); }};
  }

  template <typename Callback>
  Running<Done> ForEach(Callback callback, CallbackOptions options = {}) const {
    return Consume(Calling<T, Done>("forEach", std::move(callback), ToJson(options)));
  }

 private:
  friend class Scope;

  static Json ToJson(CallbackOptions options) {
    return options.concurrent ? Json::Object({{"concurrent", true}}) : Json();
  }

  static std::optional<T> Found(flow::Launch& launch) {
    const std::deque<flow::Boxed> found = flow::TakePublished(launch);
    return found.empty() ? std::nullopt : std::optional(flow::Unbox<T>(found.front()));
  }

  std::shared_ptr<flow::Link> Then(std::string_view kind, Json options = {}) const {
    return flow::MakeLink(*owner_, kind, std::move(options), {link_});
  }

  template <typename Given, typename Result, typename Callback>
  std::shared_ptr<flow::Link> Calling(std::string_view kind, Callback callback,
                                      Json options = {}) const {
    const auto link = Then(kind, std::move(options));
    link->call = flow::Adapt<Given, Result>(std::move(callback));
    return link;
  }

  Flow<std::vector<T>> Gathering(const std::shared_ptr<flow::Link>& link) const {
    link->gather = [](const std::vector<flow::Boxed>& members) {
      return flow::Box(flow::UnboxAll<T>(members));
    };
    return {owner_, link};
  }

  Running<Done> Consume(const std::shared_ptr<flow::Link>& terminal) const {
    return {Start(terminal), [](flow::Launch&) { return Done{}; }};
  }

  std::shared_ptr<flow::Launch> Start(const std::shared_ptr<flow::Link>& terminal) const {
    return flow::Start(owner_, terminal);
  }

  std::shared_ptr<flow::Lifetime> owner_;
  std::shared_ptr<flow::Link> link_;
};

}  // namespace millrace
