#include "native/server/http/server.h"

#include <sys/resource.h>

#include <boost/asio/signal_set.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <csignal>
#include <cstdlib>
#include <iostream>
#include <utility>

#include "absl/base/no_destructor.h"
#include "absl/cleanup/cleanup.h"
#include "absl/strings/match.h"
#include "core/base/failure.h"
#include "native/base/descriptor.h"
#include "native/journal/backup.h"
#include "native/net/channel.h"
#include "native/server/cluster/cluster.h"
#include "native/server/http/routes.h"
#include "native/sources/listen_source.h"

namespace millrace {
namespace {

// How long a stopping server waits for its clients to take their last answers.
constexpr double kGoodbyeMs = 2000;

// Past the limit on connections, this many more are told so before the rest are just closed.
constexpr size_t kConnectionsToRefuse = 64;

// Clients leave this many descriptors for the journal and the sources' files. Those that are being
// refused leave half as many.
constexpr uint64_t kReservedDescriptors = 32;

class Server {
 public:
  // `cluster` may be null.
  Server(ServerContext& context, Cluster* cluster, std::vector<PageFile> page)
      : context_(context),
        cluster_(cluster),
        signals_(context.front().context(), SIGTERM, SIGINT),
        acceptor_(ListenOn(context.front().context(), context.config().listen)),
        services_(context),
        listener_{context.config(), traffic_, stop_.get_token()},
        routes_(services_, listener_, std::move(page)) {}

  Task<> Run(std::function<void(const std::string&)> on_ready) {
    co_await services_.Start();
    if (cluster_ != nullptr) co_await cluster_->Join([] { raise(SIGTERM); });
    const std::string address = BoundTo(acceptor_, "http").ToString();
    std::cout << Json::Object({{"listening", address}}).Write() << '\n' << std::flush;
    if (on_ready) on_ready(address);
    context_.front().Spawn(Accept());
    co_await signals_.async_wait(boost::asio::use_awaitable);

    acceptor_.close();
    stop_.request_stop();
    if (traffic_.connections > 0) co_await all_gone_.Wait(kGoodbyeMs);
    if (cluster_ != nullptr) co_await cluster_->Leave();
    co_await services_.Stop();
  }

 private:
  Task<> Accept() {
    while (std::optional socket = co_await AcceptNext(acceptor_, context_.front().executor())) {
      const uint64_t limit = context_.config().connections;
      const uint64_t spare = DescriptorLimit() - socket->native_handle();
      const bool has_room =
          traffic_.connections - refusing_ < limit && spare > kReservedDescriptors;
      traffic_.turned_away += !has_room;
      if (has_room || (refusing_ < kConnectionsToRefuse && spare > kReservedDescriptors / 2))
        context_.front().Spawn(Attend(*std::move(socket), has_room));
    }
  }

  Task<> Attend(boost::asio::ip::tcp::socket socket, bool has_room) {
    ++traffic_.connections;
    refusing_ += !has_room;
    co_await ServeConnection(std::move(socket), listener_,
                             [this, has_room](HttpExchange& exchange) {
                               return has_room ? routes_.Handle(exchange) : Refuse();
                             });
    refusing_ -= !has_room;
    if (--traffic_.connections == 0) all_gone_.Notify();
  }

  Task<std::optional<Response>> Refuse() {
    Response response =
        ErrorResponse(LimitExceeded("the server has its limit of ", context_.config().connections,
                                    " connections, or of descriptors"),
                      503);
    response.headers.emplace_back("Retry-After", "1");
    response.closes = true;
    co_return response;
  }

  ServerContext& context_;
  Cluster* cluster_;
  boost::asio::signal_set signals_;
  boost::asio::ip::tcp::acceptor acceptor_;
  Services services_;
  Traffic traffic_;
  uint64_t refusing_ = 0;
  std::stop_source stop_;
  ListenerContext listener_;
  Routes routes_;
  AsyncEvent all_gone_;
};

void PrepareProcess() {
  // A limit on file size is then an error like a full disk.
  std::signal(SIGXFSZ, SIG_IGN);
  rlimit descriptors{};
  if (getrlimit(RLIMIT_NOFILE, &descriptors) != 0) return;
  descriptors.rlim_cur = descriptors.rlim_max;
  setrlimit(RLIMIT_NOFILE, &descriptors);
}

}  // namespace

absl::Status Serve(Config config, std::vector<PageFile> page,
                   std::function<void(const std::string&)> on_ready) {
  const std::string journal = Journal::FileIn(config.data).lexically_normal();
  PrepareProcess();
  const absl::Status outcome = Catching([&] {
    static absl::NoDestructor<std::optional<Cluster>> membership;
    Cluster* const cluster = config.cluster ? &membership->emplace(config) : nullptr;
    const absl::Cleanup halt_cluster = [&] {
      if (cluster != nullptr) cluster->Halt();
    };
    static absl::NoDestructor<ServerContext> context(
        cluster != nullptr ? cluster->FrontConfig() : std::move(config),
        cluster != nullptr ? &cluster->peers() : nullptr);
    const absl::Cleanup halt = [] { context->Halt(); };
    static absl::NoDestructor<Server> server(*context, cluster, std::move(page));
    Must(context->front().Block(server->Run(std::move(on_ready))));
  });
  return absl::StrContains(outcome.message(), "journal") ? Within(journal, outcome) : outcome;
}

absl::Status ServeForReading(std::vector<StreamConfig> streams, uint16_t port,
                             std::vector<PageFile> page,
                             std::function<void(const std::string&)> on_ready) {
  Config config;
  MR_ASSIGN_OR_RETURN(config.listen, ReadListen("http", absl::StrCat("127.0.0.1:", port)));
  config.is_read_only = true;
  config.streams = std::move(streams);
  config.topics.emplace(kAlertsTopic, kDefaultKeptEvents);

  // A server needs a journal, though no row goes into this one.
  std::string folder = std::filesystem::temp_directory_path() / "millrace-XXXXXX";
  if (mkdtemp(folder.data()) == nullptr) return absl::ErrnoToStatus(errno, folder);
  const absl::Cleanup remove = [&] {
    std::error_code ignored;
    std::filesystem::remove_all(folder, ignored);
  };
  config.data = folder;
  return Serve(std::move(config), std::move(page), std::move(on_ready));
}

absl::Status BackUp(const std::filesystem::path& config_file, const std::filesystem::path& copy) {
  MR_ASSIGN_OR_RETURN(const std::filesystem::path data, Config::FindData(config_file));
  return Catching([&] { BackUpJournal(data, copy); });
}

}  // namespace millrace
