#include "native/sources/listen_source.h"

#include <cstdlib>
#include <utility>

#include "absl/strings/match.h"
#include "core/base/options.h"
#include "core/base/text/text.h"
#include "native/base/descriptor.h"
#include "native/sources/feed_source.h"
#include "native/sources/sender_screen.h"

namespace millrace {
namespace {

using boost::asio::ip::tcp;

class SenderReader final : public SourceReader {
 public:
  explicit SenderReader(tcp::socket socket) : socket_(std::move(socket)) {}

  Task<> Read(SourceSink& sink, std::stop_token stop) override {
    const ChannelPtr channel = OverSocket(std::move(socket_), stop);
    co_await ReadAll(*channel, sink);
  }

 private:
  tcp::socket socket_;
};

Task<> ReadSender(SourceHost& host, const SenderScreen& screen, tcp::socket socket,
                  std::stop_token stop) {
  if (!co_await screen.Pass(socket, stop)) co_return;
  SenderReader reader(std::move(socket));
  co_await host.Run(reader, stop);
}

// A socket must be closed on its own loop. A sender that is lost costs only the record that it cut
// short.
Task<> HostSender(SourceHost& host, const SenderScreen& screen, Loop& home, tcp::socket socket) {
  const std::stop_source stop;
  const std::stop_callback relay(host.stop_token(),
                                 [&] { home.Post([stop] { stop.request_stop(); }); });
  const absl::Status outcome =
      co_await Settled(home.Run(ReadSender(host, screen, std::move(socket), stop.get_token())));
  if (!outcome.ok() && !(host.stop_token().stop_requested() && absl::IsUnavailable(outcome)))
    host.NoteSenderError(outcome);
}

Task<> AcceptSenders(SourceHost& host, const SenderScreen& screen, tcp::acceptor acceptor) {
  const std::stop_callback close(host.stop_token(), [&] { acceptor.close(); });
  TaskGroup senders(host.loop().executor());
  while (true) {
    Loop& home = host.NextSenderLoop();
    std::optional socket = co_await AcceptNext(acceptor, home.executor());
    if (!socket) break;
    // Senders may stay for ever, so they leave a quarter of the descriptors to clients and files.
    if (std::cmp_greater_equal(socket->native_handle(), DescriptorLimit() / 4 * 3)) {
      host.NoteSenderError(LimitExceeded("a sender was turned away, near the limit of ",
                                         DescriptorLimit(),
                                         " descriptors; raise it with ulimit -n"));
    } else if (senders.size() < host.max_senders()) {
      senders.Start(HostSender(host, screen, home, *std::move(socket)));
    } else {
      host.NoteSenderError(LimitExceeded("a sender was turned away, past the limit of ",
                                         host.max_senders(), " connections"));
    }
  }
  Must(co_await senders.Join());
}

class ListenSource final : public Source {
 public:
  ListenSource(Endpoint endpoint, SenderScreen screen)
      : Source({.name = endpoint.ToString(), .extent = Extent::kEndless, .has_senders = true}),
        endpoint_(std::move(endpoint)),
        screen_(std::move(screen)) {}

  Task<> Open(SourceHost& host) const override {
    tcp::acceptor acceptor = ListenOn(host.loop().context(), endpoint_);
    host.Listening(BoundTo(acceptor, "listen"));
    return AcceptSenders(host, screen_, std::move(acceptor));
  }

 private:
  Endpoint endpoint_;
  SenderScreen screen_;
};

absl::StatusOr<Endpoint> WhereToListen(const SourceSpec& spec) {
  if (spec.typed()) return Endpoint::Parse(spec.address);
  Options options(spec.config, "a source that listens");
  const std::optional<std::string> address = options.Text("listen");
  options.Flag("open");
  MR_RETURN_IF_ERROR(options.Finish());
  return ReadListen("listen", *address);
}

}  // namespace

absl::StatusOr<SourcePtr> CreateListenSource(const SourceSpec& spec) {
  MR_ASSIGN_OR_RETURN(Endpoint endpoint, WhereToListen(spec));
  const bool is_open = spec.typed() ? spec.flags.open : spec.config["open"].is_true();
  SenderScreen screen{.requires_token = !is_open && !IsLoopback(endpoint.host)};
  if (const char* token = std::getenv("MILLRACE_TOKEN"); token != nullptr && *token != '\0')
    screen.token = token;
  if (screen.requires_token && !screen.token) {
    return BadOption("to take senders on ", Quoted(endpoint.host),
                     ", which is not loopback, set MILLRACE_TOKEN for them to send as their first "
                     "line, or let anyone in with ",
                     spec.typed() ? "--open" : R"("open": true)");
  }
  return std::make_shared<ListenSource>(std::move(endpoint), std::move(screen));
}

absl::StatusOr<Endpoint> ReadListen(std::string_view scheme, std::string_view address) {
  absl::StatusOr<Endpoint> endpoint = Endpoint::Parse(absl::StrCat(scheme, "://", address));
  if (endpoint.ok() && !absl::StrContains(address, '/')) return endpoint;
  return BadOption("'listen' must be HOST:PORT, such as '127.0.0.1:7070', not ", Quoted(address));
}

}  // namespace millrace
