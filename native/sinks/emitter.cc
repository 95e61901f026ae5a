#include "native/sinks/emitter.h"

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <future>
#include <thread>
#include <utility>

#include "native/net/channel.h"
#include "native/sinks/emitter_connection.h"

namespace millrace {
namespace {

using boost::asio::ip::tcp;

// All but the public methods run on the emitter's thread, which alone touches the members.
class SocketEmitter final : public Emitter {
 public:
  SocketEmitter(Endpoint endpoint, std::vector<std::string> origins, const Format& format,
                const Schema& schema)
      : endpoint_(std::move(endpoint)),
        origins_(std::move(origins)),
        binary_(format.binary),
        fanout_([&format, schema] { return Encoder::Create(format, schema); }) {}

  ~SocketEmitter() override { context_.stop(); }

  absl::Status Start() {
    MR_RETURN_IF_ERROR(Catching([this] { acceptor_ = ListenOn(context_, endpoint_); }));
    endpoint_.port = absl::StrCat(acceptor_.local_endpoint().port());
    Accept();
    thread_ = std::jthread([this] {
      const auto work = boost::asio::make_work_guard(context_);
      context_.run();
    });
    return absl::OkStatus();
  }

  Endpoint endpoint() const override { return endpoint_; }

  void AwaitReceivers(size_t count) override {
    RunAndAwait([] {}, [&] { return fanout_.receivers() >= count && fanout_.HasRoom(); });
  }

  absl::Status Write(RecordBatch rows, size_t count) override {
    absl::Status status;
    RunAndAwait([&] { status = fanout_.Add(std::move(rows), count); },
                [&] { return fanout_.counts().waiting == 0; });
    return status;
  }

  Fanout::Counts Close(bool whole) override {
    RunAndAwait([&] { BeginClosing(whole); }, [&] { return peers_.empty(); });
    return fanout_.counts();
  }

 private:
  struct Peer {
    std::shared_ptr<EmitterConnection> outlet;
    bool joined = false;
    bool sending = false;
    std::deque<Messages>
        deliveries;  // The messages of each that have yet to be started, last first.
  };

  void RunAndAwait(const std::function<void()>& action, const std::function<bool()>& done) {
    std::promise<void> finished;
    std::future<void> future = finished.get_future();
    boost::asio::post(context_, [&] {
      action();
      waiter_ = {&done, std::move(finished)};
      Advance();
    });
    future.wait();
  }

  // Called after every change.
  void Advance() {
    while (std::optional<Fanout::Delivery> delivery = fanout_.Deal()) Send(*std::move(delivery));
    if (waiter_ && (*waiter_->done)()) std::exchange(waiter_, std::nullopt)->finished.set_value();
  }

  void Accept() {
    acceptor_.async_accept([this](boost::system::error_code error, tcp::socket socket) {
      if (closing_) return;
      if (!error) {
        Welcome(std::move(socket));
        return Accept();
      }
      // Out of descriptors, perhaps, which trying again at once would not mend.
      timer_.expires_after(std::chrono::milliseconds(100));
      timer_.async_wait([this](boost::system::error_code cancelled) {
        if (!cancelled) Accept();
      });
    });
  }

  void Welcome(tcp::socket socket) {
    boost::system::error_code error;
    if (socket.set_option(tcp::no_delay(true), error)) return;
    const uint64_t id = ++last_id_;
    const std::shared_ptr<EmitterConnection> outlet =
        endpoint_.scheme == "ws"
            ? EmitterConnection::OverWebSocket(std::move(socket), binary_, origins_)
            : EmitterConnection::OverTcp(std::move(socket));
    peers_[id].outlet = outlet;
    outlet->Start(
        [this, id] {
          if (!peers_.contains(id)) return;
          peers_[id].joined = true;
          Send(fanout_.Join(id));
          Advance();
        },
        [this, id] {
          peers_.erase(id);
          fanout_.Leave(id);
          Advance();
        });
  }

  void Send(Fanout::Delivery delivery) {
    Peer& peer = peers_.at(delivery.receiver);
    peer.deliveries.emplace_back(std::make_move_iterator(delivery.messages.rbegin()),
                                 std::make_move_iterator(delivery.messages.rend()));
    if (!peer.sending) SendNext(delivery.receiver);
  }

  void SendNext(uint64_t id) {
    const auto found = peers_.find(id);
    if (found == peers_.end()) return;
    Peer& peer = found->second;
    for (; !peer.deliveries.empty() && peer.deliveries.front().empty(); peer.deliveries.pop_front())
      fanout_.Sent(id);
    peer.sending = !peer.deliveries.empty();
    if (closing_) Linger();
    if (!peer.sending) return closing_ ? std::shared_ptr(peer.outlet)->Finish(whole_) : void();

    const auto message = std::make_shared<std::string>(std::move(peer.deliveries.front().back()));
    peer.deliveries.front().pop_back();
    peer.outlet->Send(*message, [this, id, message] {
      SendNext(id);
      Advance();
    });
  }

  void BeginClosing(bool whole) {
    whole_ = whole;
    closing_ = true;
    acceptor_.close();
    Linger();
    for (const auto& [id, peer] : Outlets())
      peers_.at(id).joined ? Send(whole ? fanout_.End(id) : Fanout::Delivery{id}) : peer->Abort();
  }

  void Linger() {
    timer_.expires_after(std::chrono::milliseconds(kEmitterLingerMs));
    timer_.async_wait([this](boost::system::error_code cancelled) {
      if (cancelled) return;
      for (const auto& [id, outlet] : Outlets()) outlet->Abort();
    });
  }

  // A copy, for a loop that may remove peers.
  std::vector<std::pair<uint64_t, std::shared_ptr<EmitterConnection>>> Outlets() const {
    std::vector<std::pair<uint64_t, std::shared_ptr<EmitterConnection>>> outlets;
    outlets.reserve(peers_.size());
    for (const auto& [id, peer] : peers_) outlets.emplace_back(id, peer.outlet);
    return outlets;
  }

  struct Waiter {
    const std::function<bool()>* done;
    std::promise<void> finished;
  };

  Endpoint endpoint_;
  std::vector<std::string> origins_;
  bool binary_;
  boost::asio::io_context context_;
  tcp::acceptor acceptor_{context_};
  boost::asio::steady_timer timer_{context_};
  Fanout fanout_;
  std::map<uint64_t, Peer> peers_;
  uint64_t last_id_ = 0;
  bool closing_ = false;
  bool whole_ = false;
  std::optional<Waiter> waiter_;
  std::jthread thread_;  // Last, so that it is joined first.
};

}  // namespace

absl::StatusOr<std::unique_ptr<Emitter>> Emitter::Listen(const Endpoint& endpoint,
                                                         std::vector<std::string> origins,
                                                         const Format& format,
                                                         const Schema& schema) {
  auto emitter = std::make_unique<SocketEmitter>(endpoint, std::move(origins), format, schema);
  MR_RETURN_IF_ERROR(emitter->Start());
  return emitter;
}

}  // namespace millrace
