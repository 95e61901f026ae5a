// The handles of running flows. Each closes its flow when it goes.

#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <utility>
#include <vector>

#include "native/flow/callbacks.h"

namespace millrace {

// A call that waits does not do so on the host's own thread, where it would wait for itself.
class FlowHandle {
 public:
  FlowHandle(FlowHandle&&) noexcept = default;
  FlowHandle& operator=(FlowHandle other) noexcept {
    launch_.swap(other.launch_);
    return *this;
  }
  ~FlowHandle() {  // NOLINT(bugprone-exception-escape): only if memory runs out.
    if (launch_ != nullptr) Close().IgnoreError();
  }

  void RequestClose() const;

  // Waits for its cleanup, and gives the first failure of that.
  absl::Status Close() const;

  bool done() const;
  std::vector<absl::Status> cleanup_errors() const;

  // The fields of `status()` in docs/reference/flows.md. Null for a flow that was refused.
  Json status() const;

 protected:
  explicit FlowHandle(std::shared_ptr<flow::Launch> launch) : launch_(std::move(launch)) {}

  std::shared_ptr<flow::Launch> launch_;
};

// A terminal's result, to come.
template <typename Result>
class [[nodiscard]] Running : public FlowHandle {
 public:
  Running(std::shared_ptr<flow::Launch> launch, std::function<Result(flow::Launch&)> result)
      : FlowHandle(std::move(launch)), result_(std::move(result)) {}

  // It may be called once.
  absl::StatusOr<Result> Wait() const {
    if (!flow::AwaitSettled(*launch_))
      return Unsupported("Wait() would block the thread that must answer it; use Then()");
    return Outcome(*launch_, result_);
  }

  // Leaves the flow to its scope, and gives `callback` the result when there is one. What that
  // throws is reported by the scope's Close().
  void Then(std::function<void(absl::StatusOr<Result>)> callback) && {
    const std::shared_ptr<flow::Launch> launch = std::move(launch_);
    flow::WhenSettled(*launch,
                      [launch, result = std::move(result_), callback = std::move(callback)] {
                        callback(Outcome(*launch, result));
                      });
  }

 private:
  static absl::StatusOr<Result> Outcome(flow::Launch& launch,
                                        const std::function<Result(flow::Launch&)>& result) {
    MR_RETURN_IF_ERROR(flow::OutcomeOf(launch));
    return result(launch);
  }

  std::function<Result(flow::Launch&)> result_;
};

// A flow that a thread reads an item at a time.
template <typename T>
class [[nodiscard]] Subscription : public FlowHandle {
 public:
  explicit Subscription(std::shared_ptr<flow::Launch> launch) : FlowHandle(std::move(launch)) {}

  // Waits for an item. It gives nothing at the end, and at once when the subscription or its
  // scope is closed. Stopping `stop` closes the subscription.
  absl::StatusOr<std::optional<T>> Next(const std::stop_token& stop = {}) const {
    const std::stop_callback close(stop, [this] { RequestClose(); });
    MR_ASSIGN_OR_RETURN(const flow::Boxed item, flow::NextItem(*launch_));
    if (item != nullptr) return flow::Unbox<T>(item);
    return std::nullopt;
  }
};

}  // namespace millrace
