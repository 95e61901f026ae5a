// The two hot sources. Any thread may use them.

#pragma once

#include <future>
#include <optional>
#include <typeindex>

#include "native/flow/flow.h"

namespace millrace {

enum class Overflow : uint8_t { kError, kDropNewest, kDropOldest, kBlock };

struct BufferOptions {
  Json ToJson() const;

  std::optional<uint64_t> capacity;
  Overflow overflow = Overflow::kError;
  std::optional<std::chrono::milliseconds> resume_after;
};

namespace flow {

class HotSource final : public Subject {
 public:
  HotSource(std::shared_ptr<Driver> driver, std::string_view kind, std::type_index type)
      : Subject(std::move(driver)), kind_(kind), type_(type) {}

  std::type_index type() const { return type_; }
  std::shared_ptr<Link> Reader(const std::shared_ptr<Lifetime>& scope, Json options);
  absl::Status Put(Boxed item);

 private:
  void Obey(const Command& command, const Boxed& value) override;

  std::string_view kind_;
  std::type_index type_;
  std::deque<std::promise<absl::Status>> puts_;
};

}  // namespace flow

// If it goes without End() or Fail(), its readers get ASYNC_STREAM_PROVIDER_GONE after what is
// buffered. So does a reader whose terminal is called after it has gone.
template <typename T>
class Provider {
 public:
  Provider(std::shared_ptr<flow::Lifetime> scope, std::shared_ptr<flow::HotSource> source)
      : scope_(std::move(scope)), source_(std::move(source)) {}
  Provider(Provider&&) noexcept = default;
  Provider& operator=(Provider other) noexcept {
    scope_.swap(other.scope_);
    source_.swap(other.source_);
    return *this;
  }
  // NOLINTNEXTLINE(bugprone-exception-escape): only if memory runs out.
  ~Provider() {
    if (source_ != nullptr) source_->Tell(flow::EventKind::kStop);
  }

  void End() const { source_->Tell(flow::EventKind::kEnd); }
  void Fail(absl::Status error) const {
    source_->Tell(flow::EventKind::kFail, flow::kWhole, flow::Box(std::move(error)));
  }

 protected:
  friend class Scope;

  bool Say(T item) const {
    return source_->Tell(flow::EventKind::kItem, flow::kWhole, flow::Box(std::move(item)));
  }

  std::shared_ptr<flow::Lifetime> scope_;
  std::shared_ptr<flow::HotSource> source_;
};

// Holds items for one reader at a time.
template <typename T>
class Queue : public Provider<T> {
 public:
  using Provider<T>::Provider;

  // Returns whether it was taken.
  bool Offer(T item) const { return this->Say(std::move(item)); }

  // Waits for room, if the policy is kBlock. Not for the host's own thread.
  absl::Status Put(T item) const { return this->source_->Put(flow::Box(std::move(item))); }

  // It begins with `replay` of the items that earlier readers took.
  Flow<T> Read(uint64_t replay = 0) const {
    return {this->scope_, this->source_->Reader(this->scope_, Json::Object({{"replay", replay}}))};
  }
};

// Gives each item to every reader that is running, through a buffer of the reader's own.
template <typename T>
class Hub : public Provider<T> {
 public:
  using Provider<T>::Provider;

  void Publish(T item) const { this->Say(std::move(item)); }
  Flow<T> Read(const BufferOptions& buffer = {}) const {
    return {this->scope_, this->source_->Reader(this->scope_, buffer.ToJson())};
  }
};

}  // namespace millrace
