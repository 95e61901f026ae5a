#include "native/sources/whole_file_reader.h"

#include <algorithm>

namespace millrace {
namespace {

// The configuration may have turned `follow` off, or a file that was empty has proved binary.
Json AsPositionInWholeFile(Json position) {
  if (position["read"].is_null()) return position;
  position.Set("offset", position["read"]["length"].count());
  position.Set("file", Json(position["read"]));
  position.Set("asIs", position["offset"].count() > 0);
  return position;
}

}  // namespace

Task<> WholeFileReader::Read(SourceSink& sink, std::stop_token stop) {
  store_ = sink.store();
  Json position;
  if (store_ != nullptr) position = AsPositionInWholeFile(co_await store_->Recall());
  ended_ = position["ended"].is_true() && if_changed_ == IfChanged::kFail;
  if (ended_) co_return;
  const KnownFile file = Must(KnownFile::Open(path_));
  fingerprint_ = file.FingerprintAt(file.Size());
  const FileFingerprint before = FileFingerprint::FromJson(position["file"]);
  const bool is_same = !position.is_null() && file.Has(before);
  is_as_is_ = is_same && position["asIs"].is_true();
  bytes_ = Must(is_as_is_ ? OpenFileAsIs(path_) : ByteSource::Open(path_));
  room_.resize(sink.step_bytes());
  sink.SetFile(DescribeFile(path_, name_));

  if (is_same) {
    ended_ = position["ended"].is_true() && before.length == fingerprint_.length;
    if (!ended_) co_await ComeBackTo(position, stop);
  } else if (!position.is_null() && if_changed_ == IfChanged::kFail) {
    throw Failure(BadInput("it has changed since its load began"));
  }

  while (!ended_ && !stop.stop_requested()) {
    const size_t count = Must(bytes_->Read(room_));
    offset_ += count;
    ended_ = count == 0;
    ended_ ? sink.End(/*whole=*/true) : sink.Add({room_.data(), count});
    co_await Yield();
    co_await sink.Room();
  }
}

Json WholeFileReader::Position() {
  if (store_ == nullptr) return {};
  return Json::Object({{"file", fingerprint_.ToJson()},
                       {"offset", offset_},
                       {"ended", ended_},
                       {"asIs", is_as_is_},
                       {"primer", store_->SaveFramer()}});
}

Task<> WholeFileReader::ComeBackTo(const Json& position, std::stop_token stop) {
  using enum Splitter::Edge;
  const bool ended = position["ended"].is_true();
  const bool restored = !ended && store_->RestoreFramer(position["primer"]);
  const uint64_t goal = position["offset"].count();
  while (offset_ < goal && !stop.stop_requested()) {
    const size_t count = Must(
        bytes_->Read(std::span(room_).first(std::min<uint64_t>(room_.size(), goal - offset_))));
    if (count == 0) throw Failure(BadInput("it is shorter than when it was last read"));
    offset_ += count;
    if (!restored) Must(store_->Skip({room_.data(), count}, kMore));
    co_await Yield();
  }
  Must(store_->FinishSkipping(ended));
}

}  // namespace millrace
