#include <algorithm>
#include <map>
#include <utility>

#include "core/runtime/ingest/record_framer.h"
#include "native/cli/input/live_sources.h"

namespace millrace {
namespace {

bool EndsInput(const Arrival& arrival) { return arrival.edge != Splitter::Edge::kMore; }

class LiveInput final : public Input {
 public:
  LiveInput(std::vector<Address> addresses, Liveness liveness)
      : sources_(std::move(addresses), liveness) {}

  void Stop() override { sources_.arrivals().Close(); }
  uint64_t bytes_read() const override { return sources_.arrivals().bytes_added(); }
  std::vector<std::string> TakeOverTroubles() override { return sources_.TakeOverTroubles(); }

 private:
  using Clock = std::chrono::steady_clock;

  // How far one sender's input has been split.
  struct Splitting {
    Splitting(const DecodeSpec& spec, Splitter::Origin origin)
        : framer(spec, /*resumes=*/true, origin) {
      framer.CountLines();
    }

    RecordFramer framer;
    bool begun = false;
    bool faulted = false;
  };

  // Whether the moment has passed since the first bytes, and there are none in hand.
  bool HasPaused() {
    if (patience() != Patience::kMoment || !moment_ends_) return false;
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(*moment_ends_ - Clock::now());
    if (sources_.arrivals().Ready(std::max(left, std::chrono::milliseconds(kDecodeDelayMs))))
      return false;
    moment_ends_.reset();
    return true;
  }

  bool Read(const DecodeSpec& spec, Chunk& chunk) override {
    chunk.is_paused = HasPaused();
    if (chunk.is_paused) return true;
    const std::optional<Arrival> arrival = sources_.arrivals().Take();
    if (!arrival) {
      chunk.failure = sources_.TakeUnanswered();
      return !chunk.failure.ok() || ReleaseHeld(chunk);
    }
    if (!moment_ends_) moment_ends_ = Clock::now() + kMomentOfPatience;
    // A steady feed never falls silent, but unlike a file it is not ahead of its reader.
    chunk.is_paused = Clock::now() > *moment_ends_ && arrival->bytes.size() < 4 * kKiB;

    const size_t source = chunk.source = arrival->sender.source;
    chunk.sender = arrival->sender.number;
    chunk.ends_input = EndsInput(*arrival);
    const Address& address = sources_.address(source);
    Splitting& splitting =
        senders_.try_emplace(arrival->sender, spec, address.origin()).first->second;
    if (!arrival->messages.empty()) {
      SplitBrokerMessages(*arrival, splitting.framer, chunk);
      return true;
    }
    if (sources_.end_mark(source) != EndMark::kIgnored) splitting.framer.StopAtEndMark();
    absl::Status fault = Split(*arrival, splitting, chunk);
    // A feed that ends with a mark need not close its socket.
    if (sources_.IsSingle(source) && splitting.framer.stopped()) sources_.HangUp(source);
    if (arrival->framing == Channel::Framing::kEvents) {
      sources_.Warn(source, splitting.framer.TakeWarning());
      if (chunk.ends_input) sources_.NoteEventsEnded(source, splitting.framer.event_progress());
    }
    if (!fault.ok() && !sources_.IsSingle(source)) {
      if (!std::exchange(splitting.faulted, true))
        chunk.morsels.push_back({.kind = Morsel::Kind::kBad, .note = std::string(fault.message())});
      fault = absl::OkStatus();
    }
    chunk.failure = address.About(arrival->failure.ok() ? fault : arrival->failure);

    KeepBytes(chunk);
    if (chunk.ends_input && address.source->traits().has_senders) senders_.erase(arrival->sender);
    return true;
  }

  absl::Status Split(const Arrival& arrival, Splitting& splitting, Chunk& chunk) const {
    using enum Splitter::Edge;
    RecordFramer& framer = splitting.framer;
    if (!std::exchange(splitting.begun, !EndsInput(arrival))) {
      splitting.faulted = false;
      framer.ExpectEvents(arrival.framing == Channel::Framing::kEvents,
                          sources_.address(arrival.sender.source).source->traits().wanted_events);
    }
    if (arrival.file) framer.SetFile(*arrival.file);
    std::ranges::copy(arrival.bytes, framer.Reserve(arrival.bytes.size()));
    const Splitter::Edge unended = patience() == Patience::kEndless ? kMore : kPause;
    const Splitter::Edge edge = EndsInput(arrival) ? arrival.edge : unended;
    absl::Status fault = arrival.ends.empty()
                             ? framer.Split(arrival.bytes.size(), edge, chunk.morsels)
                             : framer.SplitMessages(arrival.ends, chunk.morsels);
    if (edge == kEnd) fault.Update(CheckEnd(sources_.end_mark(arrival.sender.source), framer));
    chunk.discarded_bytes = framer.TakeDroppedBytes();
    return fault;
  }

  // Each message ends the life of the morsels before it, so their bytes are kept as they come. They
  // may be decoded again for other columns, which is why all have their metadata.
  static void SplitBrokerMessages(const Arrival& arrival, RecordFramer& framer, Chunk& chunk) {
    WireReader texts(arrival.bytes);
    std::vector<Morsel> morsels;
    chunk.bytes.Clear();
    for (const ArrivedMessage& each : arrival.messages) {
      framer.SplitBrokerMessage({texts.Skip(each.body_bytes), texts.Skip(each.subject_bytes),
                                 texts.Skip(each.key_bytes), each.time},
                                /*with_metadata=*/true, morsels);
      for (Morsel& morsel : morsels) {
        chunk.bytes.Append(morsel.text);
        chunk.morsels.push_back(std::move(morsel));
      }
      morsels.clear();
    }
    PointIntoBytes(chunk);
    chunk.discarded_bytes = framer.TakeDroppedBytes();
  }

  // After Stop(), one sender's whole records that were held back to settle a doubt.
  bool ReleaseHeld(Chunk& chunk) {
    auto sender =
        senders_.empty() ? decltype(senders_)::node_type() : senders_.extract(senders_.begin());
    if (sender.empty()) return false;
    chunk.source = sender.key().source;
    chunk.sender = sender.key().number;
    RecordFramer& framer = sender.mapped().framer;
    if (framer.waiting_bytes() == 0) return true;
    framer.Reserve(0);
    chunk.failure =
        sources_.address(chunk.source).About(framer.Split(0, Splitter::Edge::kCut, chunk.morsels));
    // The last record may be cut short by the stop itself, which is no fault of the input.
    if (!chunk.morsels.empty() && chunk.morsels.back().kind == Morsel::Kind::kBad)
      chunk.morsels.pop_back();
    KeepBytes(chunk);
    return true;
  }

  // The framer's own are written over while the chunk is being decoded.
  static void KeepBytes(Chunk& chunk) {
    chunk.bytes.Clear();
    for (const Morsel& morsel : chunk.morsels) chunk.bytes.Append(morsel.text);
    PointIntoBytes(chunk);
  }

  static void PointIntoBytes(Chunk& chunk) {
    const char* next = chunk.bytes.data();
    for (Morsel& morsel : chunk.morsels)
      morsel.text = {std::exchange(next, next + morsel.text.size()), morsel.text.size()};
  }

  mutable LiveSources sources_;
  std::map<Sender, Splitting> senders_;
  std::optional<Clock::time_point> moment_ends_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Input>> ReadLive(std::vector<Address> addresses, Liveness liveness) {
  std::unique_ptr<Input> input;
  MR_RETURN_IF_ERROR(
      Catching([&] { input = std::make_unique<LiveInput>(std::move(addresses), liveness); }));
  return input;
}

}  // namespace millrace
