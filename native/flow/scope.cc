#include "native/flow/scope.h"

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <thread>
#include <utility>

#include "core/base/text/text.h"
#include "native/flow/hot_source.h"
#include "native/flow/launch.h"

namespace millrace {
namespace {

using flow::Command;
using flow::Op;

// A subject that has one thing to do when it is told to.
class Errand final : public flow::Subject {
 public:
  using Action = std::function<void(Errand&, const Command&)>;

  Errand(std::shared_ptr<flow::Driver> driver, Op op, Action action)
      : Subject(std::move(driver)), op_(op), action_(std::move(action)) {}

  using Subject::Clean;

 private:
  void Obey(const Command& command, const flow::Boxed& value) override {
    command.op == op_ ? action_(*this, command) : Subject::Obey(command, value);
  }

  Op op_;
  Action action_;
};

}  // namespace

uint64_t Context::index() const { return call_->index(); }

std::stop_token Context::stop_token() const { return call_->stop_token(); }

Scope Context::scope() const { return Scope(call_->lifetime()); }

absl::StatusOr<OwnedScope> Scope::Child(const ScopeOptions& options) const {
  Json json = Json::Object();
  if (options.concurrency) json.Add("concurrency", *options.concurrency);
  if (options.timeout) json.Add("timeout", options.timeout->count());
  auto child = std::make_shared<flow::Lifetime>(lifetime_->driver());
  MR_RETURN_IF_ERROR(
      lifetime_->Ask(Json::Object({{"ask", "scope"}, {"options", std::move(json)}}), child)
          .status());
  return OwnedScope(std::move(child));
}

absl::Status Scope::Defer(const Cleanup& undo) const {
  const auto errand = std::make_shared<Errand>(
      lifetime_->driver(), Op::kUndo,
      [undo](Errand& self, const Command&) { self.Clean(flow::kWhole, undo); });
  absl::Status status = lifetime_->Ask(Json::Object({{"ask", "defer"}}), errand).status();
  if (absl::IsCancelled(status)) flow::Guarded(undo).IgnoreError();
  return status;
}

std::stop_token Scope::stop_token() const { return lifetime_->stop_token(); }

void Scope::RequestClose() const { lifetime_->Tell(flow::EventKind::kStop); }

std::vector<absl::Status> Scope::cleanup_errors() const { return lifetime_->cleanup_errors(); }

absl::Status Scope::Close() const {
  RequestClose();
  lifetime_->AwaitSettled();
  return lifetime_->error();
}

std::shared_ptr<flow::Link> Scope::SourceLink(std::string_view kind, Json options) const {
  std::shared_ptr<flow::Link> link = flow::MakeLink(*lifetime_, kind, std::move(options));
  link->home = lifetime_;
  return link;
}

std::shared_ptr<flow::Link> Scope::PushLink(std::function<Cleanup(const flow::Port&)> setup,
                                            const BufferOptions& buffer) const {
  std::shared_ptr<flow::Link> link = SourceLink("push", buffer.ToJson());
  const auto cleanup = std::make_shared<Cleanup>();
  link->start = [cleanup, setup = std::move(setup)](const flow::Port& port) {
    *cleanup = setup(port);
    if (!*cleanup)
      port.Fail(WithCode("ASYNC_STREAM_NO_CLEANUP",
                         "the setup of FromCallback() must return its cleanup"));
  };
  link->close = [cleanup] {
    return *cleanup ? std::exchange(*cleanup, nullptr)() : absl::OkStatus();
  };
  return link;
}

Flow<uint64_t> Scope::TimerStream(std::chrono::milliseconds interval,
                                  std::optional<uint64_t> count) const {
  const auto link = SourceLink(
      "timer", Json::Object({{"ms", interval.count()}, {"count", count ? Json(*count) : Json()}}));
  link->start = [ticks = uint64_t{0}](const flow::Port& port) mutable {
    port.Give(flow::Box(++ticks));
  };
  return {lifetime_, link};
}

absl::StatusOr<std::shared_ptr<flow::HotSource>> Scope::MakeHotSource(std::string_view kind,
                                                                      Json options,
                                                                      std::type_index type) const {
  auto source = std::make_shared<flow::HotSource>(lifetime_->driver(), kind, type);
  MR_RETURN_IF_ERROR(
      lifetime_->Ask(Json::Object({{"ask", kind}, {"options", std::move(options)}}), source)
          .status());
  return source;
}

absl::Status Scope::ProvideSource(std::string_view name,
                                  const std::shared_ptr<flow::HotSource>& source) const {
  const auto& driver = lifetime_->driver();
  if (source->driver() != driver) return BadOption("a source can only be provided to its own Host");
  const auto complete = [&](Json& request) {
    request.Add("scope", lifetime_->id());
    request.Add("provider", source->id());
    request.Add("inEvery", lifetime_->InEvery());
  };
  return driver
      ->Ask(Json::Object({{"ask", "provide"}, {"name", name}}), complete,
            std::make_shared<flow::Subject>(driver))
      .status();
}

absl::Status Scope::RequireSource(std::string_view name, std::type_index type,
                                  Entrance enter) const {
  auto action = [owner = *this, name = std::string(name), type, enter = std::move(enter)](
                    Errand& self, const Command& command) {
    const Scope scope(std::make_shared<flow::Lifetime>(self.driver()));
    self.driver()->Enrol(command.job, scope.lifetime_);
    const auto source = std::static_pointer_cast<flow::HotSource>(
        self.driver()->Find(static_cast<flow::Id>(command.number)));
    const absl::Status status = flow::Guarded([&] {
      if (source == nullptr) return absl::OkStatus();
      if (source->type() != type)
        return BadOption(Quoted(name), " is provided with items of another type");
      enter(scope, source->Reader(scope.lifetime_, Json()));
      return absl::OkStatus();
    });
    if (status.ok()) return;
    scope.RequestClose();
    owner.Defer([status] { return absl::Status(status); }).IgnoreError();
  };
  const auto errand = std::make_shared<Errand>(lifetime_->driver(), Op::kEnter, std::move(action));
  return lifetime_->Ask(Json::Object({{"ask", "require"}, {"name", name}}), errand).status();
}

struct Host::Thread {
  boost::asio::io_context context;
  std::jthread thread;
  boost::asio::executor_work_guard<boost::asio::io_context::executor_type> work{
      context.get_executor()};  // Goes before the join.
};

absl::StatusOr<std::unique_ptr<Host>> Host::Create(const HostOptions& options) {
  std::unique_ptr<Thread> own;
  if (options.context == nullptr) {
    own = std::make_unique<Thread>();
    own->thread = std::jthread([&context = own->context] { context.run(); });
  }
  boost::asio::io_context& context = own != nullptr ? own->context : *options.context;
  const auto driver = std::make_shared<flow::Driver>(
      context, options.clock != nullptr ? options.clock : Clock::Steady(context));
  auto root = std::make_shared<flow::Lifetime>(driver);
  const Json settings = Json::Object({{"limits", options.limits}, {"trace", options.trace}});
  MR_ASSIGN_OR_RETURN(
      const Json limits,
      driver->Ask(Json::Object({{"ask", "host"}, {"options", settings}}), nullptr, root));
  driver->set_stream_bytes(limits["streamBytes"].count());
  return std::unique_ptr<Host>(new Host(std::move(root), std::move(own)));
}

Host::Host(std::shared_ptr<flow::Lifetime> lifetime, std::unique_ptr<Thread> thread)
    : Scope(std::move(lifetime)), thread_(std::move(thread)) {}

Host::~Host() {  // NOLINT(bugprone-exception-escape): only if memory runs out.
  Close().IgnoreError();
  AwaitIdle();
}

void Host::AwaitIdle() const { lifetime_->driver()->AwaitIdle(); }

absl::StatusOr<Json> Host::Trace() const {
  return lifetime_->Ask(Json::Object({{"ask", "trace"}}));
}

absl::StatusOr<Json> Host::Census() const {
  return lifetime_->Ask(Json::Object({{"ask", "census"}}));
}

}  // namespace millrace
