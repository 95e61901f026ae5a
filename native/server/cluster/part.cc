#include "native/server/cluster/part.h"

#include <algorithm>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "core/base/failure.h"
#include "native/base/terminal_text.h"
#include "native/journal/backup.h"

namespace millrace {
namespace {

// However large a part is, its checkpoints take at most a tenth of the time.
constexpr double kRestPerCheckpoint = 9;

constexpr double kLookMs = 50;

}  // namespace

Part::Part(Config config, Peers* peers, Lease& lease, const ObjectStore& store, Loop& disk)
    : config_(std::move(config)),
      peers_(peers),
      lease_(lease),
      checkpoints_(store, lease, disk),
      disk_(disk) {}

Part::~Part() = default;

Task<> Part::Run(std::stop_token stop) {
  do {
    Tell(co_await Settled(Work(stop)));
    Tell(co_await Settled(Close()));
  } while (co_await Elapse(config_.cluster->tick_ms(), stop));
}

void Part::Tell(const absl::Status& fault) {
  if (!fault.ok() && !lease_.is_lost() && std::exchange(fault_, fault) != fault)
    Log(absl::StrCat(lease_.key(), ": ", fault.message()));
}

absl::Status Part::CheckIsReady() const {
  if (!lease_.is_valid()) return ConnectFailed("its lease has lapsed");
  if (has_caught_up_) return absl::OkStatus();
  return ConnectFailed(is_running_ || fault_.ok() ? "it is catching up" : fault_.message());
}

Task<std::string> Part::Use(std::function<Task<std::string>(Services&)> use) {
  if (!is_running_)
    throw Failure(ConnectFailed(fault_.ok() ? "it is being handed over" : fault_.message()));
  ++users_;
  const absl::Cleanup done = [this] {
    if (--users_ == 0) unused_.Notify();
  };
  co_return co_await context_->front().Run(use(*services_));
}

Task<> Part::Work(std::stop_token stop) {
  std::filesystem::create_directories(config_.data);
  co_await checkpoints_.Load(Journal::FileIn(config_.data));
  co_await disk_.Call([this] {
    context_ = std::make_unique<ServerContext>(config_, peers_);
    context_->NotePublished(published_commits_ = context_->journal().commits());
    services_ = std::make_unique<Services>(*context_);
  });
  co_await context_->front().Run(services_->Start());
  is_running_ = true;
  fault_ = absl::OkStatus();
  co_await KeepCheckpointing(std::move(stop));
}

Task<> Part::KeepCheckpointing(std::stop_token stop) {
  double last_ms = SteadyClockMs();
  double took_ms = 0;
  double rest_ms = 0;
  do {
    // A first checkpoint has where its sources began.
    const bool is_level = context_->sources_behind() == 0;
    has_caught_up_ = is_level && !lease_.checkpoint().empty();
    const double waited_ms = SteadyClockMs() - last_ms;
    const bool is_awaited = context_->is_checkpoint_awaited() || (is_level && !has_caught_up_);
    const bool is_due = waited_ms >= config_.cluster->checkpoint_ms &&
                        context_->journal().commits() > published_commits_;
    if (waited_ms < rest_ms || (!is_awaited && !is_due)) continue;
    const double begun_ms = SteadyClockMs();
    const absl::Status outcome = co_await Settled(Checkpoint());
    Tell(Within("no checkpoint", outcome));
    if (outcome.ok()) fault_ = outcome;
    last_ms = SteadyClockMs();
    // One slow checkpoint may only have met a pause or an election.
    const double earlier_ms = std::exchange(took_ms, last_ms - begun_ms);
    rest_ms = outcome.ok() ? kRestPerCheckpoint * std::min(earlier_ms, took_ms)
                           : config_.cluster->tick_ms();
  } while (co_await Elapse(kLookMs, stop));
}

Task<> Part::Checkpoint() {
  co_await context_->front().Run(services_->catalog().SaveNow());
  co_await Publish();
}

Task<> Part::Publish() {
  const uint64_t commits = context_->journal().commits();
  const std::filesystem::path copy = config_.data / "checkpoint.sqlite";
  co_await disk_.Call([&] {
    std::filesystem::remove(copy);
    CopyJournal(config_.data, copy);
  });
  co_await checkpoints_.Publish(copy);
  context_->NotePublished(published_commits_ = commits);
}

Task<> Part::Close() {
  const bool was_running = std::exchange(is_running_, false);
  has_caught_up_ = false;
  while (users_ > 0) co_await unused_.Wait();
  absl::Status outcome;
  if (services_ != nullptr) outcome = co_await Settled(context_->front().Run(services_->Stop()));
  if (was_running && !lease_.is_lost()) outcome.Update(co_await Settled(Publish()));
  co_await disk_.Call([this] {
    if (context_ != nullptr) context_->Dispose([this] { services_ = nullptr; });
    context_ = nullptr;
    std::filesystem::remove_all(config_.data);
  });
  Must(outcome);
}

}  // namespace millrace
