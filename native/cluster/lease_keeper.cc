#include "native/cluster/lease_keeper.h"

#include <algorithm>
#include <utility>

#include "native/base/terminal_text.h"

namespace millrace {

LeaseKeeper::LeaseKeeper(const ClusterSettings& settings, const KeyValue& store, Roster& roster,
                         Options options)
    : settings_(settings), store_(store), roster_(roster), options_(std::move(options)) {}

Json LeaseKeeper::Tenures() const {
  Json tenures = Json::Object();
  for (const auto& [key, holding] : holdings_) {
    if (holding.lease->is_valid()) tenures.Add(key, holding.lease->tenure());
  }
  return tenures;
}

Task<> LeaseKeeper::Run(std::stop_token stop) {
  TaskGroup holders(co_await boost::asio::this_coro::executor);
  const std::stop_callback wake(stop, [this] { roster_.changed().Notify(); });
  // It first hears who else is there.
  co_await Elapse(1.25 * settings_.tick_ms(), stop);
  while (!stop.stop_requested()) {
    // While the broker is away no owner can renew, so that time says nothing of them.
    if (!(co_await Settled(Balance(holders))).ok()) sightings_.clear();
    if (!stop.stop_requested()) co_await roster_.changed().Wait(settings_.tick_ms() / 2);
  }
  for (auto& [key, holding] : holdings_) holding.stop.request_stop();
  Must(co_await holders.Join());
}

// Those that come first by their ids have one more, where it does not come out even.
size_t LeaseKeeper::Quota() const {
  size_t servers = 1;
  size_t rank = 0;
  for (const Roster::Server& server : roster_.Servers()) {
    if (server.is_leaving || server.id == options_.server) continue;
    ++servers;
    rank += server.id < options_.server;
  }
  return (options_.shared.size() / servers) + (rank < options_.shared.size() % servers);
}

Task<> LeaseKeeper::Balance(TaskGroup& holders) {
  const size_t quota = Quota();
  size_t kept = 0;
  for (const std::string& key : options_.shared) {
    const auto held = holdings_.find(key);
    if (held != holdings_.end() && !held->second.stop.stop_requested() && ++kept > quota)
      held->second.stop.request_stop();
  }
  for (const std::string& key : options_.shared) {
    if (kept < quota) kept += co_await TryToTake(key, holders);
  }
  for (const std::string& key : options_.extra) co_await TryToTake(key, holders);
}

Task<bool> LeaseKeeper::TryToTake(std::string key, TaskGroup& holders) {
  if (holdings_.contains(key) || roster_.HolderOf(key)) co_return false;
  const KeyValue::Entry entry = co_await store_.Get(key);
  Sighting& sighting = sightings_[key];
  if (sighting.revision != entry.revision) sighting = {entry.revision, SteadyClockMs()};
  // It is this server's own if the answer to taking or releasing it was lost.
  const std::string& owner = entry.value["owner"].text();
  if (!owner.empty() && owner != options_.server &&
      SteadyClockMs() < sighting.since_ms + settings_.lease_ms)
    co_return false;
  std::unique_ptr<Lease> lease =
      co_await Lease::Take(store_, key, entry, options_.server, settings_.lease_ms);
  if (lease == nullptr) co_return false;
  holdings_[key].lease = std::move(lease);
  holders.Start(Hold(key));
  co_return true;
}

Task<> LeaseKeeper::Hold(std::string key) {
  Holding& holding = holdings_.at(key);
  roster_.Announce();
  const std::stop_source done;
  TaskGroup renewing(co_await boost::asio::this_coro::executor);
  renewing.Start(KeepRenewing(holding, done.get_token()));
  co_await options_.run(*holding.lease, holding.stop.get_token());
  done.request_stop();
  Must(co_await renewing.Join());
  if (holding.lease->is_lost()) Log(absl::StrCat(key, " has been taken over by another server"));
  // If this fails, the lease runs out by itself.
  (co_await Settled(holding.lease->Release())).IgnoreError();
  holdings_.erase(key);
  roster_.Announce();
}

Task<> LeaseKeeper::KeepRenewing(Holding& holding, std::stop_token done) {
  for (bool was_renewed = true;
       co_await Elapse(settings_.tick_ms() * (was_renewed ? 2 : 0.5), done);) {
    was_renewed = (co_await Settled(holding.lease->Renew())).ok();
    if (holding.lease->is_lost()) holding.stop.request_stop();
  }
}

}  // namespace millrace
