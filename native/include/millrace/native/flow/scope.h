#pragma once

#include <chrono>
#include <deque>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <typeindex>
#include <vector>

#include "native/base/clock.h"
#include "native/flow/flow.h"
#include "native/flow/providers.h"

namespace millrace {

class OwnedScope;

struct ScopeOptions {
  std::optional<uint32_t> concurrency;
  std::optional<std::chrono::milliseconds> timeout;
};

// A reference to an owner. All that is started in it sits on its one stack, and is undone
// last in, first out. Any thread may use it.
class Scope {
 public:
  using Cleanup = std::function<absl::Status()>;

  explicit Scope(std::shared_ptr<flow::Lifetime> lifetime) : lifetime_(std::move(lifetime)) {}

  absl::StatusOr<OwnedScope> Child(const ScopeOptions& options = {}) const;

  // On a scope that has closed it runs `undo` at once, and fails.
  absl::Status Defer(const Cleanup& undo) const;

  // Is stopped as it begins to close.
  std::stop_token stop_token() const;

  void RequestClose() const;

  // Cancels, unwinds, and gives the first failure of that. It does not wait on the host's own
  // thread.
  absl::Status Close() const;
  std::vector<absl::Status> cleanup_errors() const;

  template <typename T>
  Flow<T> From(std::vector<T> items) const {
    const auto rest = std::make_shared<std::deque<T>>(std::make_move_iterator(items.begin()),
                                                      std::make_move_iterator(items.end()));
    return FromPull<T>([rest](const Emit<T>& emit) {
      if (rest->empty()) return emit.End();
      emit(std::move(rest->front()));
      rest->pop_front();
    });
  }

  // `pull` answers each call once, now or later. `close` runs once however the flow ends.
  template <typename T>
  Flow<T> FromPull(std::function<void(const Emit<T>&)> pull, Cleanup close = nullptr) const {
    const auto link = SourceLink("pull", Json());
    link->start = [pull = std::move(pull)](const flow::Port& port) { pull(Emit<T>(port)); };
    link->close = std::move(close);
    return {lifetime_, link};
  }

  // `setup` starts a source that pushes, and returns what stops it.
  template <typename T>
  Flow<T> FromCallback(std::function<Cleanup(const Emit<T>&)> setup,
                       const BufferOptions& buffer = {}) const {
    return {lifetime_, PushLink([setup = std::move(setup)](
                                    const flow::Port& port) { return setup(Emit<T>(port)); },
                                buffer)};
  }

  // 1, 2, 3 and so on, each `interval` after it was asked for.
  Flow<uint64_t> TimerStream(std::chrono::milliseconds interval,
                             std::optional<uint64_t> count = {}) const;

  template <typename T>
  absl::StatusOr<Queue<T>> MakeQueue(const BufferOptions& buffer = {}, uint64_t replay = 0) const {
    Json options = buffer.ToJson();
    options.Add("replay", replay);
    MR_ASSIGN_OR_RETURN(auto source, MakeHotSource("queue", std::move(options), typeid(T)));
    return Queue<T>(lifetime_, std::move(source));
  }

  template <typename T>
  absl::StatusOr<Hub<T>> MakeHub() const {
    MR_ASSIGN_OR_RETURN(auto source, MakeHotSource("hub", Json(), typeid(T)));
    return Hub<T>(lifetime_, std::move(source));
  }

  // The same flow, to be run and owned by this scope.
  template <typename T>
  Flow<T> Adopt(const Flow<T>& flow) const {
    return {lifetime_, flow.link_};
  }

  template <typename T>
  Subscription<T> Subscribe(const Flow<T>& flow) const {
    return Subscription<T>(Adopt(flow).Start(flow.Then("subscribe")));
  }

  // Runs `body` for each item in order. It acquires on its Context's scope, not on this one.
  template <typename T, typename Body>
  Running<Done> Every(const Flow<T>& flow, Body body) const {
    const auto link = flow.Then("every");
    link->call = [scope = lifetime_, call = flow::Adapt<T, Done>(std::move(body))](
                     const auto& each) mutable { flow::RunBody(*scope, [&] { call(each); }); };
    return Adopt(flow).Consume(link);
  }

  // Offers a source to the whole host, until this scope closes.
  template <typename T>
  absl::Status Provide(std::string_view name, const Provider<T>& provider) const {
    return ProvideSource(name, provider.source_);
  }

  // Runs `body` in a child scope whenever `name` is provided, and closes that scope when it is
  // withdrawn. What the body throws closes that scope too, and is reported by this one's Close().
  template <typename T>
  absl::Status Require(std::string_view name,
                       std::function<void(const Flow<T>&, const Scope&)> body) const {
    return RequireSource(
        name, typeid(T),
        [body = std::move(body)](const Scope& scope, std::shared_ptr<flow::Link> link) {
          body(Flow<T>(scope.lifetime_, std::move(link)), scope);
        });
  }

 protected:
  std::shared_ptr<flow::Lifetime> lifetime_;

 private:
  using Entrance = std::function<void(const Scope&, std::shared_ptr<flow::Link>)>;

  std::shared_ptr<flow::Link> SourceLink(std::string_view kind, Json options) const;
  std::shared_ptr<flow::Link> PushLink(std::function<Cleanup(const flow::Port&)> setup,
                                       const BufferOptions& buffer) const;
  absl::StatusOr<std::shared_ptr<flow::HotSource>> MakeHotSource(std::string_view kind,
                                                                 Json options,
                                                                 std::type_index type) const;
  absl::Status ProvideSource(std::string_view name,
                             const std::shared_ptr<flow::HotSource>& source) const;
  absl::Status RequireSource(std::string_view name, std::type_index type, Entrance enter) const;
};

// A scope that closes when this goes.
class [[nodiscard]] OwnedScope : public Scope {
 public:
  using Scope::Scope;
  OwnedScope(OwnedScope&&) noexcept = default;
  OwnedScope& operator=(OwnedScope other) noexcept {
    lifetime_.swap(other.lifetime_);
    return *this;
  }
  ~OwnedScope() {  // NOLINT(bugprone-exception-escape)
    if (lifetime_ != nullptr) Close().IgnoreError();
  }
};

struct HostOptions {
  // Where callbacks run. It must be running for as long as the host lives. By default
  // the host has one of its own, with one thread.
  boost::asio::io_context* context = nullptr;

  std::shared_ptr<Clock> clock;  // By default the real one.
  Json limits;                   // As docs/reference/flows.md names them.
  bool trace = false;
};

// The root scope. It closes when it goes, which with a thread of its own must not be on that
// thread.
class Host : public Scope {
 public:
  static absl::StatusOr<std::unique_ptr<Host>> Create(const HostOptions& options = {});
  ~Host();

  // Waits until there is nothing to do but wait. It is for tests, with FakeClock.
  void AwaitIdle() const;

  // {events, dropped}, while it is open.
  absl::StatusOr<Json> Trace() const;

  // How many {subjects, slots} are in use. After a close, none should be.
  absl::StatusOr<Json> Census() const;

 private:
  struct Thread;

  Host(std::shared_ptr<flow::Lifetime> lifetime, std::unique_ptr<Thread> thread);

  std::unique_ptr<Thread> thread_;
};

}  // namespace millrace
