// What a flow's callbacks are given, and what they can answer.

#pragma once

#include <concepts>
#include <memory>
#include <optional>
#include <stop_token>
#include <string_view>
#include <type_traits>
#include <utility>

#include "native/flow/untyped.h"

namespace millrace {

class Scope;

// A failure of one item, which a later Recover() in its region may handle.
inline absl::Status ExpectedError(std::string_view message) {
  return WithCode("EXPECTED", message);
}

// What a terminal gives when a predicate has answered Verdict::Undecided().
inline absl::Status UndecidedError() {
  return WithCode("UNDECIDED", "a predicate could not decide");
}

// The result of a callback or a terminal that has none.
struct Done {};

// A predicate's answer.
struct Verdict {
  // NOLINTNEXTLINE(google-explicit-constructor): a predicate may simply return a bool.
  Verdict(bool yes) : what(yes ? flow::Decision::kYes : flow::Decision::kNo) {}

  static Verdict Undecided() {
    Verdict verdict(false);
    verdict.what = flow::Decision::kUndecided;
    return verdict;
  }

  flow::Decision what;
};

// Recover()'s answer: a replacement, or nothing to skip the item.
template <typename T>
struct Recovery {
  std::optional<T> replacement;
};

class Context {
 public:
  explicit Context(std::shared_ptr<flow::Call> call) : call_(std::move(call)) {}

  // The item's position in its source.
  uint64_t index() const;

  // Is stopped if the flow stops while this stage has a call running.
  std::stop_token stop_token() const;

  // This call's own, which is closed when it has answered.
  Scope scope() const;

 private:
  std::shared_ptr<flow::Call> call_;
};

// How a callback answers later, from any thread. The item stays valid while this does.
// If it and its Context go without an answer, the flow fails.
template <typename Result>
class Reply {
 public:
  explicit Reply(std::shared_ptr<flow::Call> call) : call_(std::move(call)) {}

  void operator()(absl::StatusOr<Result> result) const {
    result.ok() ? Give(*std::move(result))
                : flow::AnswerWithError(*call_, std::move(result).status());
  }

 private:
  void Give(Done) const { flow::Decide(*call_, flow::Decision::kYes); }
  void Give(Verdict verdict) const { flow::Decide(*call_, verdict.what); }

  template <typename T>
  void Give(Recovery<T> recovery) const {
    recovery.replacement
        ? flow::AnswerWithValue(*call_, flow::Box(*std::move(recovery.replacement)))
        : flow::Decide(*call_, flow::Decision::kNo);
  }

  template <typename T>
  void Give(T value) const {
    flow::AnswerWithValue(*call_, flow::Box(std::move(value)));
  }

  std::shared_ptr<flow::Call> call_;
};

// A source's way into its flow, from any thread. What it says after the flow has closed is ignored.
template <typename T>
class Emit {
 public:
  explicit Emit(flow::Port port) : port_(std::move(port)) {}

  // Returns whether it was taken.
  bool operator()(T item) const { return port_.Give(flow::Box(std::move(item))); }
  void End() const { port_.End(); }
  void Fail(absl::Status error) const { port_.Fail(std::move(error)); }

 private:
  flow::Port port_;
};

namespace flow {

// Calls `callback(item)` or `callback(item, context)`, whichever it takes.
template <typename Callback, typename T>
decltype(auto) CallWith(Callback& callback, const T& item, const Context& context) {
  if constexpr (std::invocable<Callback&, const T&, const Context&>) {
    return callback(item, context);
  } else {
    return callback(item);
  }
}

template <typename T>
struct WithoutStatus {
  using Type = T;
};
template <typename T>
struct WithoutStatus<absl::StatusOr<T>> {
  using Type = T;
};

template <typename Callback, typename T>
using ReturnOf = std::remove_cvref_t<decltype(CallWith(
    std::declval<Callback&>(), std::declval<const T&>(), std::declval<const Context&>()))>;

// Erases the types of a callback on T that gives Result, directly or through a Reply.
template <typename T, typename Result, typename Callback>
auto Adapt(Callback callback) {
  return [callback = std::move(callback)](const std::shared_ptr<Call>& call) mutable {
    const T& item = Unbox<T>(ItemOf(*call));
    const Context context(call);
    const Reply<Result> reply(call);
    if constexpr (std::invocable<Callback&, const T&, const Context&, Reply<Result>>) {
      callback(item, context, reply);
    } else if constexpr (std::is_void_v<ReturnOf<Callback, T>>) {
      CallWith(callback, item, context);
      reply(Done{});
    } else if constexpr (std::same_as<ReturnOf<Callback, T>, absl::Status>) {
      const absl::Status status = CallWith(callback, item, context);
      status.ok() ? reply(Done{}) : reply(status);
    } else {
      reply(CallWith(callback, item, context));
    }
  };
}

}  // namespace flow
}  // namespace millrace
