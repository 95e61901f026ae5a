#include "native/sources/log_reader.h"

#include <algorithm>

#include "core/base/limits.h"

namespace millrace {
namespace {

// The configuration may have turned `follow` on.
Json AsPositionInLog(Json position, const std::filesystem::path& path) {
  if (position["file"].is_null()) return position;
  const absl::StatusOr<KnownFile> file = KnownFile::Open(path);
  if (!file.ok() || !file->Has(FileFingerprint::FromJson(position["file"]))) return {};
  position.Set("inode", file->inode());
  position.Set("read", file->FingerprintAt(position["offset"].count()).ToJson());
  return position;
}

}  // namespace

Task<> LogReader::Read(SourceSink& sink, std::stop_token stop) {
  store_ = sink.store();
  Json position;
  if (store_ != nullptr) position = AsPositionInLog(co_await store_->Recall(), path_);
  log_.emplace(path_, position);
  if (position.is_null() && store_ != nullptr) {
    Take(log_->Next(sink.step_bytes()), sink);
    co_await store_->Flush();
  }
  host_.Started();
  if (!position.is_null()) co_await ComeBackTo(position, stop);

  while (!stop.stop_requested()) {
    const FollowedFile::Step step = log_->Next(sink.step_bytes());
    ReportAbsence();
    Take(step, sink);
    co_await (step.kind == FollowedFile::Step::Kind::kNothing ? Sleep(kFollowMs) : Yield());
    co_await sink.Room();
  }
}

Json LogReader::Position() {
  if (store_ == nullptr) return {};
  Json position = log_->place();
  position.Add("primer", store_->SaveFramer());
  position.Add("earlier", earlier_);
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
    store_->Skip(log_->file()->Read(done, count), kMore).IgnoreError();
    done += count;
    co_await Yield();
  }
  store_->FinishSkipping(ended).IgnoreError();
}

// A file that cannot be read costs only itself: what is left of it is counted as dropped.
void LogReader::Take(const FollowedFile::Step& step, SourceSink& sink) {
  using enum FollowedFile::Step::Kind;
  if (step.kind == kNothing) return;
  if (step.kind == kCut) {
    sink.NoteFault(
        BadInput("it was truncated or removed, and lines not yet read may have gone with it"));
  }
  if (step.kind != kBytes && store_ != nullptr) earlier_ = store_->SaveFramer();
  const absl::Status fault =
      Catching([&] { step.kind == kBytes ? sink.Add(step.bytes) : sink.End(step.kind == kEnd); });
  if (std::exchange(fault_, fault) != fault && !fault.ok()) sink.NoteFault(fault);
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
