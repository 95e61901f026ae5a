#include "native/server/cluster/cluster.h"

#include <sys/file.h>
#include <unistd.h>

#include <boost/asio/ip/host_name.hpp>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "core/base/failure.h"
#include "core/base/text/text.h"
#include "native/base/terminal_text.h"
#include "native/server/cluster/cluster_config.h"
#include "native/server/cluster/part.h"

namespace millrace {
namespace {

std::vector<std::string> KeysOfParts(const Config& config) {
  std::vector<std::string> keys(CountParts(config));
  for (uint32_t part = 0; part < keys.size(); ++part) keys[part] = KeyOfPart(part);
  return keys;
}

}  // namespace

Cluster::Cluster(Config config)
    : config_(std::move(config)),
      settings_(*config_.cluster),
      id_(RandomName()),
      scratch_(TakeScratchFolder()),
      control_(settings_.address),
      bulk_(settings_.address),
      leases_(control_, settings_.bucket()),
      checkpoints_(bulk_, settings_.bucket()),
      roster_(settings_, control_, [this] { return Describe(); }),
      agreement_(settings_, leases_, roster_, config_.terms),
      keeper_(
          settings_, leases_, roster_,
          {id_, KeysOfParts(config_),
           HasAlerts(config_) ? std::vector<std::string>{kAlertsKey} : std::vector<std::string>(),
           std::bind_front(&Cluster::RunPart, this)}),
      directory_(config_, loop_, bulk_, roster_, agreement_.fingerprint()),
      running_(loop_.executor()) {}

// Servers on one machine may share `data`. Each takes the first folder there that none has, and
// clears away what a crash has left in it.
std::filesystem::path Cluster::TakeScratchFolder() {
  std::filesystem::create_directories(config_.data);
  for (int number = 0;; ++number) {
    std::filesystem::path folder = config_.data / absl::StrCat("cluster-", number);
    lock_ =
        Descriptor(open((folder.string() + ".lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0644));
    if (lock_.is_open() && flock(lock_.get(), LOCK_EX | LOCK_NB) == 0) {
      std::filesystem::remove_all(folder);
      return folder;
    }
    if (errno != EWOULDBLOCK) throw Failure(JournalFailed(LastSystemError()));
  }
}

Config Cluster::FrontConfig() const {
  Config config = ConfigToAnswer(config_);
  config.data = scratch_ / "front";
  return config;
}

Roster::Server Cluster::Describe() const {
  return {id_, absl::StrCat(boost::asio::ip::host_name(), "/", getpid()), agreement_.fingerprint(),
          leaving_.stop_requested(), keeper_.Tenures()};
}

Task<> Cluster::Join(std::function<void()> refused) {
  const auto join = [&]() -> Task<> {
    running_.Start(Run());
    while (!trouble_) co_await changed_.Wait();
    Must(refusal_);
    refused_ = std::move(refused);
  };
  co_await loop_.Run(join());
}

Task<> Cluster::Leave() {
  const auto leave = [this]() -> Task<> {
    leaving_.request_stop();
    changed_.Notify();
    Must(co_await running_.Join());
    Must(refusal_);
  };
  co_await loop_.Run(leave());
}

void Cluster::Halt() {
  loop_.Stop();
  disk_.Stop();
}

Task<> Cluster::Run() {
  const std::stop_source done;
  const auto answer_calls = [this](NatsConnection& connection) -> Task<> {
    const NatsConnection::Subscription calls = directory_.Serve(connection, id_);
    co_await connection.UntilItEnds();
  };
  TaskGroup beside(loop_.executor());
  beside.Start(control_.Run(done.get_token(), std::bind_front(&Cluster::KeepInTouch, this),
                            std::bind_front(&Cluster::NoteTrouble, this)));
  beside.Start(bulk_.Run(done.get_token(), answer_calls, [](const absl::Status& /*loss*/) {}));
  beside.Start(KeepAgreed());
  while (!has_joined_ && !leaving_.stop_requested()) co_await changed_.Wait();
  co_await keeper_.Run(leaving_.get_token());
  if (has_joined_) roster_.Announce();
  if (control_.is_online()) {
    const std::shared_ptr<NatsConnection> connection = control_.Get();
    co_await connection->Drain();
  }
  done.request_stop();
  Must(co_await beside.Join());
}

Task<> Cluster::KeepInTouch(NatsConnection& connection) {
  const NatsConnection::Subscription news = roster_.Listen(connection);
  changed_.Notify();
  do {
    if (has_joined_) roster_.Announce();
  } while (!co_await connection.Until([] { return false; }, settings_.tick_ms()));
}

// The buckets are looked for again after any trouble, since the broker may have come back empty.
Task<> Cluster::KeepAgreed() {
  const auto agree = [this]() -> Task<> {
    if (!has_joined_ || !trouble_->ok()) {
      co_await leases_.MakeIfMissing(settings_.replicas);
      co_await checkpoints_.MakeIfMissing(settings_.replicas);
    }
    co_await (has_joined_ ? agreement_.Check() : agreement_.Join());
    if (!std::exchange(has_joined_, true)) roster_.Announce();
  };
  while (!leaving_.stop_requested()) {
    const bool is_online = control_.is_online() && bulk_.is_online();
    if (is_online) NoteTrouble(co_await Settled(agree()));
    co_await Elapse(is_online ? 2 * settings_.tick_ms() : kDecodeDelayMs, leaving_.get_token());
  }
}

// A broker that is coming back may for a moment not know its users.
void Cluster::NoteTrouble(const absl::Status& trouble) {
  const std::string about = absl::StrCat("the cluster at ", settings_.address.Shown());
  const bool is_refusal =
      absl::IsInvalidArgument(trouble) ||
      (!has_joined_ && !absl::IsUnavailable(trouble) && ErrorCode(trouble) == "CONNECT_FAILED");
  if (is_refusal && refusal_.ok()) {
    refusal_ = absl::IsInvalidArgument(trouble) ? trouble : Within(about, trouble);
    leaving_.request_stop();
    if (refused_) refused_();
  } else if (!leaving_.stop_requested() && trouble_.value_or(absl::OkStatus()) != trouble) {
    Log(absl::StrCat(
        about, ": ",
        trouble.ok() ? "it is online" : absl::StrCat(trouble.message(), "; trying again")));
  }
  trouble_ = trouble;
  changed_.Notify();
}

Task<> Cluster::RunPart(Lease& lease, std::stop_token stop) {
  const std::vector<std::string> keys = KeysOfParts(config_);
  const auto number = static_cast<uint32_t>(std::ranges::find(keys, lease.key()) - keys.begin());
  const bool is_alerts = lease.key() == kAlertsKey;
  Config config = is_alerts ? ConfigToCheckAlerts(config_) : ConfigOfPart(config_, number);
  config.data = scratch_ / lease.key();
  Part part(std::move(config), is_alerts ? &directory_ : nullptr, lease, checkpoints_, disk_);
  directory_.Set(lease.key(), &part);
  const absl::Cleanup forget = [&] { directory_.Set(lease.key(), nullptr); };
  co_await part.Run(std::move(stop));
}

}  // namespace millrace
