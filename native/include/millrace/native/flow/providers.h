// The two hot sources. Any thread may use them.

#pragma once

#include <chrono>
#include <optional>

#include "native/flow/flow.h"

namespace millrace {

enum class Overflow : uint8_t { kError, kDropNewest, kDropOldest, kBlock };

struct BufferOptions {
  Json ToJson() const;

  std::optional<uint64_t> capacity;
  Overflow overflow = Overflow::kError;
  std::optional<std::chrono::milliseconds> resume_after;
};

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
    if (source_ != nullptr) flow::Abandon(*source_);
  }

  void End() const { flow::PortOf(source_).End(); }
  void Fail(absl::Status error) const { flow::PortOf(source_).Fail(std::move(error)); }

 protected:
  friend class Scope;

  bool Say(T item) const { return flow::PortOf(source_).Give(flow::Box(std::move(item))); }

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
  absl::Status Put(T item) const { return flow::Put(*this->source_, flow::Box(std::move(item))); }

  // It begins with `replay` of the items that earlier readers took.
  Flow<T> Read(uint64_t replay = 0) const {
    return {this->scope_,
            flow::MakeReader(*this->source_, this->scope_, Json::Object({{"replay", replay}}))};
  }
};

// Gives each item to every reader that is running, through a buffer of the reader's own.
template <typename T>
class Hub : public Provider<T> {
 public:
  using Provider<T>::Provider;

  void Publish(T item) const { this->Say(std::move(item)); }
  Flow<T> Read(const BufferOptions& buffer = {}) const {
    return {this->scope_, flow::MakeReader(*this->source_, this->scope_, buffer.ToJson())};
  }
};

}  // namespace millrace
