#include "native/sources/log_reader.h"

#include <algorithm>

#include "core/base/limits.h"
#include "native/base/clock.h"
#include "native/base/failure.h"
#include "native/sources/known_file.h"

namespace millrace {
namespace {

constexpr int kStepsUntilQuiet = 100;

// The configuration may have turned `follow` on.
Json AsPositionInLog(Json position, const std::filesystem::path& path) {
  if (position["file"].is_null()) return position;
  const absl::StatusOr<KnownFile> file = KnownFile::Open(path);
  if (!file.ok() || !file->Has(FileFingerprint::FromJson(position["file"]))) return {};
  uint64_t offset = position["offset"].count();
  // A file with a footer was not read in the order of its bytes.
  if (!position["asIs"].is_true() && offset > 0 && file->NeedsFooter()) {
    if (!position["ended"].is_true())
      throw Failure(BadOption("it is partly read, and must be finished without 'follow'"));
    offset = position["file"]["length"].count();
  }
  position.Set("inode", file->Status().inode);
  position.Set("read", file->FingerprintAt(offset).ToJson());
  return position;
}

}  // namespace

Task<> LogReader::Read(SourceSink& sink, std::stop_token stop) {
  store_ = sink.store();
  Json position;
  if (store_ != nullptr) position = AsPositionInLog(co_await store_->Recall(), path_);
  log_.emplace(disk_, position, options_.glob);
  if (position.is_null() && store_ != nullptr) {
    TakeStep(sink);
    co_await store_->Flush();
  }
  host_.Started();
  if (!position.is_null()) co_await ComeBackTo(position, stop);

  for (int idle_steps = 0; !stop.stop_requested();) {
    const bool is_idle = TakeStep(sink) == LogFollower::Step::Kind::kNothing;
    const bool is_done = is_idle && options_.ends && !log_->is_waiting();
    if (is_done && log_->is_cut_short()) {
      sink.NoteFault(BadInput("it is damaged, or was cut short"));
      // A stored position keeps half a line, in case the rest is there at the next start.
      if (store_ == nullptr) sink.End(/*whole=*/false);
      co_return;
    }
    has_ended_ = is_done;
    if (has_ended_) co_return sink.End(/*whole=*/true);
    if (options_.glob == nullptr) ReportAbsence();
    // Most of a glob's logs may be done with, and so are looked at less often.
    idle_steps = is_idle ? std::min(idle_steps + 1, kStepsUntilQuiet) : 0;
    const bool is_quiet = options_.glob != nullptr && idle_steps == kStepsUntilQuiet;
    co_await (is_idle ? Sleep(is_quiet ? kGlobMs : kFollowMs) : Yield());
    co_await sink.Room();
  }
}

Json LogReader::Position() {
  if (store_ == nullptr) return {};
  Json position = log_->Position();
  position.Add("primer", store_->SaveFramer());
  position.Add("earlier", earlier_);
  if (has_ended_) position.Add("ended", true);
  return position;
}

Task<> LogReader::ComeBackTo(const Json& position, std::stop_token stop) {
  using enum Splitter::Edge;
  earlier_ = position["earlier"];
  if (store_->RestoreFramer(earlier_)) store_->Skip("", kCut).IgnoreError();
  const bool ended = position["ended"].is_true();
  if (!ended && store_->RestoreFramer(position["primer"])) co_return;
  for (uint64_t done = 0; done < log_->offset() && !stop.stop_requested();) {
    const size_t count = std::min<uint64_t>(kDecodeBytes, log_->offset() - done);
    const std::optional<std::string> bytes = log_->Reread(done, count, WallClockMs());
    Must(disk_.error());
    if (bytes && bytes->empty()) break;
    if (bytes) {
      store_->Skip(*bytes, kMore).IgnoreError();
      done += bytes->size();
    }
    co_await (bytes ? Yield() : Sleep(kFollowMs));
  }
  store_->FinishSkipping(ended).IgnoreError();
}

// A file that cannot be read costs only itself: what is left of it is counted as dropped.
LogFollower::Step::Kind LogReader::TakeStep(SourceSink& sink) {
  using enum LogFollower::Step::Kind;
  const LogFollower::Step step = log_->Next(sink.step_bytes(), WallClockMs());
  Must(disk_.error());
  for (const absl::Status& gap : step.gaps) sink.NoteFault(gap);
  if (step.kind == kNothing || (step.kind == kBytes && step.bytes.empty())) return step.kind;
  if (step.kind == kBytes) sink.SetFile(InputFile::Of(options_.name, log_->modified_ms()));
  if (step.kind != kBytes && store_ != nullptr) earlier_ = store_->SaveFramer();
  const absl::Status fault =
      Catching([&] { step.kind == kBytes ? sink.Add(step.bytes) : sink.End(step.kind == kEnd); });
  if (std::exchange(fault_, fault) != fault && !fault.ok()) sink.NoteFault(fault);
  return step.kind;
}

// For a host that does not wait for a missing log, this one was there, and is only being rotated.
void LogReader::ReportAbsence() {
  using enum ConnectionSupervisor::State;
  const absl::Status& absence = log_->absence();
  if (host_.retry() != SourceHost::Retry::kAlways || reported_absence_ == absence) return;
  reported_absence_ = absence;
  host_.Report({absence.ok() ? kOnline : kOffline, 1, absence});
}

}  // namespace millrace
