#include "native/cli/input/live_sources.h"

#include <stop_token>
#include <utility>

#include "native/base/terminal_text.h"

namespace millrace {

class LiveSources::Sink final : public SourceSink {
 public:
  Sink(LiveSources& owner, Sender sender, SourceReader& reader)
      : owner_(owner), sender_(sender), reader_(reader) {}

  void Begin(Channel::Framing framing) override { framing_ = framing; }

  void SetFile(const InputFile& file) override {
    if (std::exchange(file_, file) != file) owner_.arrivals_.Add({.sender = sender_, .file = file});
  }

  void Add(std::string_view bytes) override { owner_.arrivals_.Add(sender_, framing_, bytes); }
  void Add(const BrokerMessage& message) override { owner_.arrivals_.Add(sender_, message); }
  size_t step_bytes() const override { return kDecodeBytes; }

  Task<> Room() override {
    while (owner_.arrivals_.full()) co_await Sleep(1);
    if (owner_.arrivals_.closed()) co_return owner_.HangUp(sender_.source);
    if (const Json position = reader_.Position(); !position.is_null())
      reader_.Acknowledge(position);
  }

  void End(bool whole) override {
    owner_.arrivals_.Add({.sender = sender_,
                          .framing = framing_,
                          .edge = whole ? Splitter::Edge::kEnd : Splitter::Edge::kCut});
  }

  EventProgress event_progress() const override { return event_progress_; }

  Task<> Drain() override {
    while (!TakeEventProgress() && !owner_.arrivals_.closed()) co_await Sleep(1);
  }

  // The same again is another fault, and is told too.
  void NoteFault(const absl::Status& fault) override {
    owner_.Warn(sender_.source, fault);
    const std::scoped_lock lock(owner_.mutex_);
    if (owner_.tells_troubles_) owner_.warnings_.erase(sender_.source);
  }

 private:
  bool TakeEventProgress() {
    const std::scoped_lock lock(owner_.mutex_);
    const auto ended = owner_.ended_events_.extract(sender_.source);
    if (ended) event_progress_ = std::move(ended.mapped());
    return !ended.empty();
  }

  LiveSources& owner_;
  Sender sender_;
  SourceReader& reader_;
  Channel::Framing framing_ = Channel::Framing::kBytes;
  InputFile file_;
  EventProgress event_progress_;
};

class LiveSources::Running final : public SourceHost {
 public:
  Running(LiveSources& owner, size_t index)
      : owner_(owner), index_(index), reading_(owner.address(index).source->Open(*this)) {}

  Task<> RunToItsEnd() {
    if (stop_.stop_requested()) co_return;
    const absl::Status outcome = co_await Settled(std::move(reading_));
    failure_.Update(outcome);
    if (!failure_.ok())
      owner_.arrivals_.Add({.sender = {index_}, .edge = Splitter::Edge::kCut, .failure = failure_});
  }

  void Stop() { stop_.request_stop(); }

  Loop& loop() override { return owner_.loop_; }
  std::stop_token stop_token() const override { return stop_.get_token(); }
  Retry retry() const override {
    if (owner_.liveness_.reconnect) return Retry::kConnections;
    return owner_.liveness_.resumes_downloads ? Retry::kDownloads : Retry::kNever;
  }

  Task<> Run(SourceReader& reader, std::stop_token stop) override {
    Sink sink(owner_, {index_, readers_++}, reader);
    co_await reader.Read(sink, std::move(stop));
  }

  void Report(const ConnectionSupervisor::Status& status) override {
    using enum ConnectionSupervisor::State;
    if (status.state == kError) failure_ = status.error;
    if (status.state == kOnline) owner_.NoteTrouble(index_, "");
    if (!owner_.liveness_.reconnect && owner_.address(index_).endless())
      owner_.NoteAwaited(index_, status.state == kConnecting);
    if (status.state != kOffline) return;
    owner_.NoteTrouble(
        index_,
        absl::StrCat(owner_.address(index_).name, ": ",
                     status.error.ok() ? "it has closed" : status.error.message(), "; trying again",
                     owner_.liveness_.reconnect ? " (--no-reconnect gives up)" : ""));
  }

  void Listening(const Endpoint& bound) override {
    Log(absl::StrCat("listening on ", bound.ToString(), "; Ctrl-C ends the input"));
  }

  void NoteSenderError(const absl::Status& error) override {
    if (!absl::IsUnavailable(error)) owner_.NoteTrouble(index_, std::string(error.message()));
  }

 private:
  LiveSources& owner_;
  size_t index_;
  uint64_t readers_ = 0;
  absl::Status failure_;
  std::stop_source stop_;
  Task<> reading_;  // Last, since opening may use the rest.
};

LiveSources::LiveSources(std::vector<Address> addresses, Liveness liveness)
    : addresses_(std::move(addresses)), liveness_(liveness), tasks_(loop_.executor()) {
  for (size_t source = 0; source < addresses_.size(); ++source)
    running_.push_back(std::make_unique<Running>(*this, source));
  loop_.Post([this] { tasks_.Start(ReadAll()); });
}

LiveSources::~LiveSources() {  // NOLINT(bugprone-exception-escape): only if memory runs out.
  const auto stop = [](LiveSources& self) -> Task<> {
    for (const auto& source : self.running_) source->Stop();
    Must(co_await self.tasks_.Join());
  };
  arrivals_.Close();
  loop_.Block(stop(*this)).IgnoreError();
  loop_.Stop();
}

bool LiveSources::IsSingle(size_t source) const {
  const Source::Extent extent = addresses_[source].source->traits().extent;
  return extent == Source::Extent::kOneInput ||
         (extent == Source::Extent::kConnection && !liveness_.reconnect);
}

EndMark LiveSources::end_mark(size_t source) const {
  const EndMark mark = addresses_[source].source->traits().end_mark;
  return mark == EndMark::kFinal && !IsSingle(source) ? EndMark::kIgnored : mark;
}

Task<> LiveSources::ReadAll() {
  TaskGroup reading(loop_.executor());
  for (const auto& source : running_) {
    reading.Start(source->RunToItsEnd());
    if (!liveness_.together) Must(co_await reading.Join());
  }
  Must(co_await reading.Join());
  arrivals_.Close();
}

void LiveSources::HangUp(size_t source) {
  loop_.Post([this, source] { running_[source]->Stop(); });
}

void LiveSources::NoteAwaited(size_t source, bool is_awaited) {
  const std::scoped_lock lock(mutex_);
  is_awaited ? void(awaited_.insert(source)) : void(awaited_.erase(source));
}

absl::Status LiveSources::TakeUnanswered() {
  const std::scoped_lock lock(mutex_);
  if (awaited_.empty()) return absl::OkStatus();
  return addresses_[awaited_.extract(awaited_.begin()).value()].About(
      ConnectFailed("it had yet to answer"));
}

void LiveSources::NoteEventsEnded(size_t source, EventProgress progress) {
  const std::scoped_lock lock(mutex_);
  ended_events_[source] = std::move(progress);
}

void LiveSources::Warn(size_t source, const absl::Status& fault) {
  if (fault.ok()) return;
  std::string warning(addresses_[source].About(fault).message());
  const std::scoped_lock lock(mutex_);
  if (tells_troubles_ && warning != warnings_[source]) Log(warning);
  warnings_[source] = std::move(warning);
}

void LiveSources::NoteTrouble(size_t source, std::string trouble) {
  const std::scoped_lock lock(mutex_);
  if (tells_troubles_ && !trouble.empty() && trouble != troubles_[source]) Log(trouble);
  troubles_[source] = std::move(trouble);
}

std::vector<std::string> LiveSources::TakeOverTroubles() {
  const std::scoped_lock lock(mutex_);
  tells_troubles_ = false;
  std::vector<std::string> lines;
  for (const auto& [source, trouble] : troubles_) {
    if (!trouble.empty()) lines.push_back(trouble);
  }
  for (const auto& [source, warning] : warnings_) lines.push_back(warning);
  return lines;
}

}  // namespace millrace
