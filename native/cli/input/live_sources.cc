#include "native/cli/input/live_sources.h"

#include <future>
#include <thread>
#include <utility>

#include "native/base/terminal_text.h"
#include "native/net/feed.h"
#include "native/sources/byte_source.h"
#include "native/sources/followed_file.h"

namespace millrace {
namespace {

// A read of a pipe cannot be interrupted, so the thread that does this may outlive the rest.
absl::Status PourFile(const Address& address, Sender sender, Arrivals& arrivals) {
  MR_ASSIGN_OR_RETURN(const std::unique_ptr<ByteSource> source, ByteSource::Open(address.text));
  std::string room(kDecodeBytes, '\0');
  for (bool ended = false; !ended && !arrivals.closed(); arrivals.AwaitRoom()) {
    MR_ASSIGN_OR_RETURN(const size_t count, source->Read(room));
    ended = count == 0;
    if (ended) arrivals.Add({.sender = sender, .edge = Splitter::Edge::kEnd});
    if (!ended) arrivals.Add(sender, Channel::Framing::kBytes, {room.data(), count});
  }
  return absl::OkStatus();
}

}  // namespace

class LiveSources::Sink final : public FeedSink {
 public:
  Sink(LiveSources& owner, Sender sender) : owner_(owner), sender_(sender) {}

  void Begin(Channel::Framing framing) override { framing_ = framing; }

  Task<bool> Receive(std::string_view bytes) override {
    owner_.arrivals().Add(sender_, framing_, bytes);
    co_await owner_.Room();
    co_return true;
  }

  void End(bool clean) override {
    owner_.arrivals().Add({.sender = sender_,
                           .framing = framing_,
                           .edge = clean ? Splitter::Edge::kEnd : Splitter::Edge::kCut});
  }

  std::optional<std::string> last_event_id() const override {
    const std::scoped_lock lock(owner_.mutex_);
    const auto found = owner_.event_ids_.find(sender_.source);
    return found == owner_.event_ids_.end() ? std::nullopt : std::optional(found->second);
  }

 private:
  LiveSources& owner_;
  Sender sender_;
  Channel::Framing framing_ = Channel::Framing::kBytes;
};

LiveSources::LiveSources(std::vector<Address> addresses, Liveness liveness)
    : addresses_(std::move(addresses)), liveness_(liveness), tasks_(loop_.executor()) {
  for (size_t source = 0; source < addresses_.size(); ++source) {
    if (addresses_[source].kind != Address::Kind::kListen) continue;
    const auto& acceptor =
        acceptors_.emplace(source, ListenOn(loop_.context(), addresses_[source].endpoint))
            .first->second;
    Log(absl::StrCat("listening on ", BoundTo(acceptor, "listen").ToString(),
                     "; Ctrl-C ends the input"));
  }
  loop_.Post([this] { tasks_.Start(ReadAll()); });
}

LiveSources::~LiveSources() {  // NOLINT(bugprone-exception-escape): only if memory runs out.
  const auto stop = [](LiveSources& self) -> Task<> {
    self.stop_.request_stop();
    Must(co_await self.tasks_.Join());
  };
  arrivals_->Close();
  loop_.Block(stop(*this)).IgnoreError();
  loop_.Stop();
}

bool LiveSources::IsSingle(size_t source) const {
  const Address& address = addresses_[source];
  return address.kind == Address::Kind::kFile || address.kind == Address::Kind::kHttp ||
         (!address.endless() && !liveness_.reconnect);
}

Task<> LiveSources::ReadAll() {
  TaskGroup reading(loop_.executor());
  for (size_t source = 0; source < addresses_.size() && !stop_.stop_requested(); ++source) {
    reading.Start(Read(source));
    if (!liveness_.together) Must(co_await reading.Join());
  }
  Must(co_await reading.Join());
  arrivals_->Close();
}

Task<> LiveSources::Read(size_t source) {
  const auto read = [&]() -> Task<> {
    switch (addresses_[source].kind) {
      case Address::Kind::kFile: return ReadFile(source);
      case Address::Kind::kFollowedFile: return Follow(source);
      case Address::Kind::kListen: return Listen(source);
      default: return Connect(source);
    }
  };
  const absl::Status outcome = co_await Settled(read());
  if (!outcome.ok())
    arrivals_->Add({.sender = {source}, .edge = Splitter::Edge::kCut, .failure = outcome});
}

Task<> LiveSources::ReadFile(size_t source) {
  std::packaged_task<absl::Status()> pour(
      [address = addresses_[source], source, arrivals = arrivals_] {
        return PourFile(address, {source}, *arrivals);
      });
  std::future<absl::Status> poured = pour.get_future();
  std::thread(std::move(pour)).detach();
  while (poured.wait_for(std::chrono::seconds(0)) != std::future_status::ready) {
    if (stop_.stop_requested()) co_return;
    co_await Sleep(kDecodeDelayMs);
  }
  Must(poured.get());
}

Task<> LiveSources::Follow(size_t source) {
  using enum FollowedFile::Step::Kind;
  const std::filesystem::path path = std::filesystem::absolute(addresses_[source].text);
  if (Must(KnownFile::Open(path)).IsCompressed()) co_return co_await ReadFile(source);
  FollowedFile log(path, Json());
  while (!stop_.stop_requested()) {
    FollowedFile::Step step = log.Next(kDecodeBytes);
    if (step.kind == kBytes) arrivals_->Add({.sender = {source}, .bytes = std::move(step.bytes)});
    if (step.kind == kEnd) arrivals_->Add({.sender = {source}, .edge = Splitter::Edge::kEnd});
    if (step.kind == kCut) arrivals_->Add({.sender = {source}, .edge = Splitter::Edge::kCut});
    co_await (step.kind == kNothing ? Sleep(kFollowMs) : Yield());
    co_await Room();
  }
}

Task<> LiveSources::Connect(size_t source) {
  using enum ConnectionSupervisor::State;
  // A body that has ended is whole, and asking again would only repeat its rows.
  std::optional<bool> reconnect = liveness_.reconnect;
  if (liveness_.reconnect && addresses_[source].kind == Address::Kind::kHttp) reconnect.reset();
  Json target = addresses_[source].target;
  if (reconnect) target.Set("reconnect", *reconnect);

  Sink sink(*this, {source});
  absl::Status failure;
  const auto changed = [&](const ConnectionSupervisor::Status& status) {
    if (status.state == kError) failure = status.error;
    if (status.state == kOnline) NoteTrouble(source, "");
    if (status.state != kOffline) return;
    NoteTrouble(source, absl::StrCat(addresses_[source].name, ": ",
                                     status.error.ok() ? "it has closed" : status.error.message(),
                                     "; trying again (--no-reconnect gives up)"));
  };
  ConnectionSupervisor supervisor(
      {.run = [&](auto& attempt) { return RunFeed(target, sink, attempt); },
       .changed = changed,
       .retry_first_attempt = liveness_.reconnect,
       .reconnect = reconnect,
       .clock = Clock::Steady(loop_.context())});
  const std::stop_callback close(stop_.get_token(), [&] { supervisor.Close(); });
  const std::stop_callback hang_up(hang_ups_[source].get_token(), [&] { supervisor.Close(); });

  co_await supervisor.Run();
  Must(failure);
}

Task<> LiveSources::Listen(size_t source) {
  boost::asio::ip::tcp::acceptor& acceptor = acceptors_.at(source);
  const std::stop_callback close(stop_.get_token(), [&] { acceptor.close(); });
  TaskGroup senders(loop_.executor());
  uint64_t number = 0;
  while (std::optional socket = co_await AcceptNext(acceptor, loop_.executor()))
    senders.Start(ReadSender({source, ++number}, *std::move(socket)));
  // A sender that is lost costs only the record that it cut short.
  (co_await senders.Join()).IgnoreError();
}

Task<> LiveSources::ReadSender(Sender sender, boost::asio::ip::tcp::socket socket) {
  const ChannelPtr channel = OverSocket(std::move(socket), stop_.get_token());
  Sink sink(*this, sender);
  co_await millrace::ReadAll(*channel, sink);
}

Task<> LiveSources::Room() {
  while (arrivals_->full()) co_await Sleep(1);
}

void LiveSources::HangUp(size_t source) {
  loop_.Post([this, source] { hang_ups_[source].request_stop(); });
}

void LiveSources::NoteEventId(size_t source, std::string id) {
  const std::scoped_lock lock(mutex_);
  event_ids_[source] = std::move(id);
}

void LiveSources::NoteTrouble(size_t source, std::string trouble) {
  const std::scoped_lock lock(mutex_);
  if (tells_troubles_ && !trouble.empty() && trouble != troubles_[source]) Log(trouble);
  troubles_[source] = std::move(trouble);
}

std::vector<std::string> LiveSources::TakeOverTroubles() {
  const std::scoped_lock lock(mutex_);
  tells_troubles_ = false;
  std::vector<std::string> lines;
  for (const auto& [source, trouble] : troubles_) {
    if (!trouble.empty()) lines.push_back(trouble);
  }
  return lines;
}

}  // namespace millrace
