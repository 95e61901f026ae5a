#include "native/cluster/lease.h"

#include <utility>

#include "absl/cleanup/cleanup.h"

namespace millrace {
namespace {

constexpr uint64_t kLeaseVersion = 1;

// A key that goes on seeming older than its owner knows it to be has been lost with its bucket.
constexpr int kMostStaleReadings = 8;

}  // namespace

Lease::Lease(const KeyValue& store, std::string key, const KeyValue::Entry& seen, std::string owner,
             double lasts_ms)
    : store_(store),
      key_(std::move(key)),
      owner_(std::move(owner)),
      lasts_ms_(lasts_ms),
      tenure_(seen.revision + 1),
      revision_(seen.revision),
      checkpoint_(seen.value["checkpoint"].text()) {}

Task<std::unique_ptr<Lease>> Lease::Take(const KeyValue& store, std::string key,
                                         KeyValue::Entry seen, std::string owner, double lasts_ms) {
  if (seen.value["version"].count() > kLeaseVersion)
    throw Failure(Unsupported("the lease ", key, " is of a newer release"));
  std::unique_ptr<Lease> lease(new Lease(store, std::move(key), seen, owner, lasts_ms));
  if (!co_await lease->TryToSet(owner, lease->checkpoint_)) lease = nullptr;
  co_return lease;
}

Task<bool> Lease::TryToSet(std::string owner, std::string checkpoint) {
  const double sent_ms = SteadyClockMs();
  if (owner.empty()) valid_until_ms_ = 0;
  const std::optional<uint64_t> revision =
      co_await store_.CompareAndSet(key_, revision_,
                                    Json::Object({{"version", kLeaseVersion},
                                                  {"owner", owner},
                                                  {"tenure", tenure_},
                                                  {"checkpoint", checkpoint}}));
  if (!revision) co_return false;
  revision_ = *revision;
  checkpoint_ = std::move(checkpoint);
  stale_readings_ = 0;
  if (!owner.empty()) valid_until_ms_ = sent_ms + lasts_ms_;
  co_return true;
}

// What it conflicts with may be an earlier write of its own, whose answer was lost.
Task<> Lease::Write(std::string owner, std::optional<std::string> checkpoint) {
  while (is_writing_) co_await written_.Wait();
  is_writing_ = true;
  const absl::Cleanup done = [this] {
    is_writing_ = false;
    written_.Notify();
  };
  while (!is_lost_) {
    if (co_await TryToSet(owner, checkpoint.value_or(checkpoint_))) co_return;
    co_await Reread();
  }
  throw Failure(Closed("another server has taken it over"));
}

Task<> Lease::Reread() {
  const auto [revision, value] = co_await store_.Get(key_);
  if (revision <= revision_ && ++stale_readings_ < kMostStaleReadings)
    throw Failure(ConnectFailed("JetStream is behind with the lease"));
  is_lost_ = revision <= revision_ || value["owner"].text() != owner_ ||
             value["tenure"].count() != tenure_;
  if (is_lost_) co_return;
  revision_ = revision;
  checkpoint_ = value["checkpoint"].text();
}

}  // namespace millrace
