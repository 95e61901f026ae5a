#include "native/sources/listen_source.h"

#include <utility>

#include "absl/strings/match.h"
#include "core/base/options.h"
#include "core/base/text/text.h"
#include "native/sources/feed_source.h"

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

// A socket must be closed on its own loop. A sender that is lost costs only the record that it cut
// short.
Task<> HostSender(SourceHost& host, Loop& home, tcp::socket socket) {
  const std::stop_source stop;
  const std::stop_callback relay(host.stop_token(),
                                 [&] { home.Post([stop] { stop.request_stop(); }); });
  SenderReader reader(std::move(socket));
  const absl::Status outcome = co_await Settled(home.Run(host.Run(reader, stop.get_token())));
  if (!outcome.ok() && !(host.stop_token().stop_requested() && absl::IsUnavailable(outcome)))
    host.NoteSenderError(outcome);
}

Task<> AcceptSenders(SourceHost& host, tcp::acceptor acceptor) {
  const std::stop_callback close(host.stop_token(), [&] { acceptor.close(); });
  TaskGroup senders(host.loop().executor());
  while (true) {
    Loop& home = host.NextSenderLoop();
    std::optional socket = co_await AcceptNext(acceptor, home.executor());
    if (!socket) break;
    if (senders.size() < host.max_senders()) {
      senders.Start(HostSender(host, home, *std::move(socket)));
    } else {
      host.NoteSenderError(LimitExceeded("a sender was turned away, past the limit of ",
                                         host.max_senders(), " connections"));
    }
  }
  Must(co_await senders.Join());
}

class ListenSource final : public Source {
 public:
  explicit ListenSource(Endpoint endpoint)
      : Source({.name = endpoint.ToString(), .extent = Extent::kEndless, .has_senders = true}),
        endpoint_(std::move(endpoint)) {}

  Task<> Open(SourceHost& host) const override {
    tcp::acceptor acceptor = ListenOn(host.loop().context(), endpoint_);
    host.Listening(BoundTo(acceptor, "listen"));
    return AcceptSenders(host, std::move(acceptor));
  }

 private:
  Endpoint endpoint_;
};

absl::StatusOr<Endpoint> WhereToListen(const SourceSpec& spec) {
  if (spec.typed()) return Endpoint::Parse(spec.address);
  Options options(spec.config, "a source that listens");
  const std::optional<std::string> address = options.Text("listen");
  MR_RETURN_IF_ERROR(options.Finish());
  return ReadListen("listen", *address);
}

}  // namespace

absl::StatusOr<SourcePtr> CreateListenSource(const SourceSpec& spec) {
  MR_ASSIGN_OR_RETURN(Endpoint endpoint, WhereToListen(spec));
  return std::make_shared<ListenSource>(std::move(endpoint));
}

absl::StatusOr<Endpoint> ReadListen(std::string_view scheme, std::string_view address) {
  absl::StatusOr<Endpoint> endpoint = Endpoint::Parse(absl::StrCat(scheme, "://", address));
  if (endpoint.ok() && !absl::StrContains(address, '/')) return endpoint;
  return BadOption("'listen' must be HOST:PORT, such as '127.0.0.1:7070', not ", Quoted(address));
}

}  // namespace millrace
