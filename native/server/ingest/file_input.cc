#include "native/server/ingest/file_input.h"

#include <algorithm>
#include <utility>

#include "core/base/failure.h"
#include "native/server/ingest/reader_state.h"
#include "native/sources/byte_source.h"
#include "native/sources/followed_file.h"

namespace millrace {
namespace {

using Edge = Splitter::Edge;

Task<Json> RecallPlace(const FileInput& input) {
  if (!input.stream.config().durable) co_return Json();
  co_return co_await input.context.journal().Read(
      [&](Database& database) { return FindOffset(database, input.key); });
}

// The configuration may have turned `follow` off, or on.
Json AsPlaceOfWholeFile(Json place) {
  if (place["read"].is_null()) return place;
  place.Set("offset", place["read"]["length"].count());
  place.Set("file", Json(place["read"]));
  return place;
}

Json AsPlaceOfFollowedFile(Json place, const std::filesystem::path& path) {
  if (place["file"].is_null()) return place;
  const absl::StatusOr<KnownFile> file = KnownFile::Open(path);
  if (!file.ok() || !file->Has(FileFingerprint::FromJson(place["file"]))) return {};
  place.Set("inode", file->inode());
  place.Set("read", file->FingerprintAt(place["offset"].count()).ToJson());
  return place;
}

// Its place is {file, offset, ended, primer}: a landmark of the file as it was opened, and how far
// it has been read once decompressed.
class WholeFileReader {
 public:
  WholeFileReader(const FileInput& input, const WholeFileOptions& options)
      : input_(input),
        is_source_(options.is_source),
        feeder_(input.stream, {is_source_ ? std::optional(input.stop) : std::nullopt, input.key,
                               [this] { return Place(); }, options.delivered}),
        room_(feeder_.pipeline().step_bytes(), '\0') {}

  SourceWriter& writer() { return feeder_; }
  bool ended() const { return ended_; }

  Task<> Read() {
    const Json place = AsPlaceOfWholeFile(co_await RecallPlace(input_));
    feeder_.account() = StreamMetrics::FromJson(place["account"], input_.stream.schema());
    ended_ = place["ended"].is_true() && !is_source_;
    if (ended_) co_return;
    const KnownFile file = Must(KnownFile::Open(input_.path));
    landmark_ = file.FingerprintAt(file.Size());
    source_ = Must(ByteSource::Open(input_.path));

    const FileFingerprint before = FileFingerprint::FromJson(place["file"]);
    if (!place.is_null() && file.Has(before)) {
      ended_ = place["ended"].is_true() && before.length == landmark_.length;
      if (!ended_) co_await ComeBackTo(place);
    } else if (!place.is_null() && !is_source_) {
      throw Failure(BadInput("it has changed since its load began"));
    }

    while (!ended_ && !input_.stop.stop_requested()) {
      const size_t count = Must(source_->Read(room_));
      offset_ += count;
      ended_ = count == 0;
      feeder_.Add({room_.data(), count}, ended_ ? Edge::kEnd : Edge::kMore);
      co_await Yield();
      co_await feeder_.Room();
    }
  }

 private:
  Json Place() {
    return Json::Object({{"file", landmark_.ToJson()},
                         {"offset", offset_},
                         {"ended", ended_},
                         {"primer", SaveReaderState(feeder_.pipeline())}});
  }

  Task<> ComeBackTo(const Json& place) {
    const bool primed = RestoreReaderState(place["primer"], feeder_.pipeline());
    const uint64_t goal = place["offset"].count();
    while (offset_ < goal && !input_.stop.stop_requested()) {
      const size_t count = Must(
          source_->Read(std::span(room_).first(std::min<uint64_t>(room_.size(), goal - offset_))));
      if (count == 0) throw Failure(BadInput("it is shorter than when it was last read"));
      offset_ += count;
      if (!primed) Must(feeder_.pipeline().Skip({room_.data(), count}, Edge::kMore));
      co_await Yield();
    }
    Must(feeder_.pipeline().Skip("", place["ended"].is_true() ? Edge::kEnd : Edge::kPause));
  }

  const FileInput& input_;
  bool is_source_;
  SourceWriter feeder_;
  std::string room_;
  std::unique_ptr<ByteSource> source_;
  FileFingerprint landmark_;
  uint64_t offset_ = 0;
  bool ended_ = false;
};

// Its place is FollowedFile's, with the `primer` of this file and that of the `earlier` one, whose
// header this one need not repeat.
class FileFollower {
 public:
  explicit FileFollower(const FileInput& input)
      : input_(input), feeder_(input.stream, {input.stop, input.key, [this] { return Place(); }}) {}

  SourceWriter& writer() { return feeder_; }

  Task<> Follow(std::function<void()> started, std::function<void(const absl::Status&)> found) {
    const Json place = AsPlaceOfFollowedFile(co_await RecallPlace(input_), input_.path);
    log_.emplace(input_.path, place);
    if (place.is_null() && input_.stream.config().durable) {
      Take(log_->Next(feeder_.pipeline().step_bytes()));
      co_await feeder_.Flush();
    }
    started();
    if (!place.is_null()) co_await ComeBackTo(place);

    std::optional<absl::Status> reported;
    while (!input_.stop.stop_requested()) {
      const FollowedFile::Step step = log_->Next(feeder_.pipeline().step_bytes());
      if (reported != log_->absence()) found(reported.emplace(log_->absence()));
      Take(step);
      co_await (step.kind == FollowedFile::Step::Kind::kNothing ? Sleep(kFollowMs) : Yield());
      co_await feeder_.Room();
    }
  }

 private:
  Json Place() {
    Json place = log_->place();
    place.Add("primer", SaveReaderState(feeder_.pipeline()));
    place.Add("earlier", earlier_);
    return place;
  }

  Task<> ComeBackTo(const Json& place) {
    IngestPipeline& pipeline = feeder_.pipeline();
    earlier_ = place["earlier"];
    if (RestoreReaderState(earlier_, pipeline)) pipeline.Skip("", Edge::kCut).IgnoreError();
    if (RestoreReaderState(place["primer"], pipeline)) co_return;
    for (uint64_t done = 0; done < log_->offset() && !input_.stop.stop_requested();) {
      const size_t count = std::min<uint64_t>(kDecodeBytes, log_->offset() - done);
      pipeline.Skip(log_->file()->Read(done, count), Edge::kMore).IgnoreError();
      done += count;
      co_await Yield();
    }
    pipeline.Skip("", place["ended"].is_true() ? Edge::kEnd : Edge::kPause).IgnoreError();
  }

  // A file that cannot be read costs only itself: what is left of it is counted as dropped.
  void Take(const FollowedFile::Step& step) {
    using enum FollowedFile::Step::Kind;
    if (step.kind == kNothing) return;
    if (step.kind == kCut)
      Report(BadInput("it was truncated or removed, and lines not yet read may have gone with it"));
    Edge edge = Edge::kMore;
    if (step.kind != kBytes) {
      earlier_ = SaveReaderState(feeder_.pipeline());
      edge = step.kind == kEnd ? Edge::kEnd : Edge::kCut;
    }
    const absl::Status fault = Catching([&] { feeder_.Add(step.bytes, edge); });
    if (std::exchange(fault_, fault) != fault && !fault.ok()) Report(fault);
  }

  void Report(const absl::Status& fault) {
    input_.stream.Note(
        [error = Within(input_.key.file, fault)](StreamState& state) { state.NoteError(error); });
  }

  const FileInput& input_;
  SourceWriter feeder_;
  std::optional<FollowedFile> log_;
  Json earlier_;
  absl::Status fault_;
};

}  // namespace

Task<bool> ReadWholeFile(FileInput input, WholeFileOptions options, StreamMetrics& account) {
  WholeFileReader reader(input, options);
  const absl::Status outcome = co_await Settled(reader.writer().Run(reader.Read()));
  account = reader.writer().account();
  Must(outcome);
  co_return reader.ended();
}

Task<> FollowFile(FileInput input, std::function<void()> started,
                  std::function<void(const absl::Status&)> found) {
  FileFollower follower(input);
  co_await follower.writer().Run(follower.Follow(std::move(started), std::move(found)));
}

}  // namespace millrace
