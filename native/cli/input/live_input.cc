#include <deque>
#include <map>
#include <utility>

#include "core/formats/common/binary/dictionaries.h"
#include "core/formats/common/format.h"
#include "core/runtime/ingest/record_framer.h"
#include "native/cli/input/live_sources.h"
#include "native/cli/input/sample.h"

namespace millrace {
namespace {

bool EndsInput(const Arrival& arrival) { return arrival.edge != Splitter::Edge::kMore; }

// The first input that has anything to say, as plain bytes. All that it takes is kept in `taken`.
class FirstInput final : public ByteSource {
 public:
  FirstInput(LiveSources& sources, std::deque<Arrival>& taken) : sources_(sources), taken_(taken) {}

  const std::optional<Sender>& sender() const { return sender_; }

  absl::StatusOr<size_t> Read(std::span<char> room) override {
    while (!Settled()) TakeNext();
    if (text_.empty()) MR_RETURN_IF_ERROR(failure_);
    const size_t count = text_.copy(room.data(), room.size());
    text_.erase(0, count);
    return count;
  }

  bool Ready(std::chrono::milliseconds patience) override {
    if (!Settled() && sources_.arrivals().Ready(patience)) TakeNext();
    return Settled();
  }

 private:
  bool Settled() const { return !text_.empty() || ended_; }

  void TakeNext() {
    std::optional<Arrival> next = sources_.arrivals().Take();
    ended_ = !next || !next->failure.ok();
    if (!next) return;
    const Arrival& arrival = taken_.emplace_back(*std::move(next));
    if (!sender_ && (ended_ || !arrival.bytes.empty())) sender_ = arrival.sender;
    if (arrival.sender != sender_) {
      // A silent first sender must not have the others' bytes pile up.
      others_bytes_ += arrival.bytes.size();
      ended_ |= others_bytes_ > kMaxBacklogBytes;
      return;
    }
    failure_ = arrival.failure;
    ended_ |= EndsInput(arrival);
    Append(arrival);
  }

  void Append(const Arrival& arrival) {
    if (arrival.framing == Channel::Framing::kEvents) {
      text_ += events_.Read(arrival.bytes).bytes;
      return;
    }
    if (!binary_) binary_ = Format::DetectBinary(arrival.bytes) != nullptr;
    if (arrival.ends.empty() || !*binary_) {
      text_ += arrival.bytes;
      return;
    }
    uint32_t start = 0;
    for (const uint32_t end : arrival.ends) {
      text_.append(arrival.bytes, start, end - start - 1);
      start = end;
    }
  }

  LiveSources& sources_;
  std::deque<Arrival>& taken_;
  std::optional<Sender> sender_;
  std::optional<bool> binary_;
  EventStream events_{/*single_line=*/false};
  std::string text_;
  size_t others_bytes_ = 0;
  bool ended_ = false;
  absl::Status failure_;
};

// Lends a source to one who would own it.
class LentSource final : public ByteSource {
 public:
  explicit LentSource(ByteSource& source) : source_(source) {}

  absl::StatusOr<size_t> Read(std::span<char> room) override { return source_.Read(room); }
  bool Ready(std::chrono::milliseconds patience) override { return source_.Ready(patience); }

 private:
  ByteSource& source_;
};

class LiveInput final : public Input {
 public:
  LiveInput(std::vector<Address> addresses, Liveness liveness)
      : sources_(std::move(addresses), liveness) {}

  absl::StatusOr<Inference> Sample(const FormatOptions& given, bool hurry) override {
    while (true) {
      FirstInput first(sources_, sampled_);
      absl::StatusOr<Sampled> sampled =
          SampleSource(std::make_unique<LentSource>(first), given, hurry);
      if (!sampled.ok())
        return sources_.address(first.sender().value_or(Sender()).source).About(sampled.status());
      if (!sampled->inference.blank || !first.sender()) return std::move(sampled->inference);
    }
  }

  void Stop() override { sources_.arrivals().Close(); }
  uint64_t bytes_read() const override { return sources_.arrivals().bytes_added(); }
  std::vector<std::string> TakeOverTroubles() override { return sources_.TakeOverTroubles(); }

 private:
  // How far one sender's input has been split.
  struct Splitting {
    explicit Splitting(const DecodeSpec& spec) : framer(spec, /*resumes=*/true) {
      framer.CountLines();
    }

    RecordFramer framer;
    bool begun = false;
    bool faulted = false;
    DictionaryRelay relay;
    std::map<size_t, Dictionaries> dictionaries;  // By worker.
  };

  std::optional<Arrival> TakeArrival() {
    if (sampled_.empty()) return sources_.arrivals().Take();
    Arrival oldest = std::move(sampled_.front());
    sampled_.pop_front();
    return oldest;
  }

  bool Read(const DecodeSpec& spec, size_t worker, Chunk& chunk) override {
    const std::optional<Arrival> arrival = TakeArrival();
    if (!arrival) return false;
    const size_t source = chunk.source = arrival->sender.source;
    const Address& address = sources_.address(source);
    std::shared_ptr<Splitting>& known = senders_[arrival->sender];
    if (known == nullptr) known = std::make_shared<Splitting>(spec);
    const std::shared_ptr<Splitting> splitting = known;
    if (EndsInput(*arrival) && address.source->traits().has_senders)
      senders_.erase(arrival->sender);

    const EndMarkRule end_mark(sources_.end_mark(source), *spec.format);
    if (end_mark.stops()) splitting->framer.StopAtEndMark();
    absl::Status fault = Split(*arrival, end_mark, *splitting, chunk);
    // A feed that ends with a mark need not close its socket.
    if (sources_.IsSingle(source) && splitting->framer.stopped()) sources_.HangUp(source);
    if (const std::optional<std::string> id = splitting->framer.last_event_id())
      sources_.NoteEventId(source, *id);
    if (!fault.ok() && !sources_.IsSingle(source)) {
      if (!std::exchange(splitting->faulted, true))
        chunk.morsels.push_back({.kind = Morsel::Kind::kBad, .note = std::string(fault.message())});
      fault = absl::OkStatus();
    }
    chunk.failure = address.About(arrival->failure.ok() ? fault : arrival->failure);

    KeepBytes(chunk);
    chunk.dictionaries = splitting->relay.Route(worker, chunk.morsels);
    for (Morsel& morsel : chunk.morsels) morsel.dictionaries = &splitting->dictionaries[worker];
    chunk.sender = splitting;
    return true;
  }

  static absl::Status Split(const Arrival& arrival, EndMarkRule end_mark, Splitting& splitting,
                            Chunk& chunk) {
    RecordFramer& framer = splitting.framer;
    if (!std::exchange(splitting.begun, !EndsInput(arrival))) {
      splitting.faulted = false;
      framer.ExpectEvents(arrival.framing == Channel::Framing::kEvents);
    }
    std::ranges::copy(arrival.bytes, framer.Reserve(arrival.bytes.size()));
    const Splitter::Edge edge = EndsInput(arrival) ? arrival.edge : Splitter::Edge::kPause;
    absl::Status fault = arrival.ends.empty()
                             ? framer.Split(arrival.bytes.size(), edge, chunk.morsels)
                             : framer.SplitMessages(arrival.ends, chunk.morsels);
    if (edge == Splitter::Edge::kEnd) fault.Update(end_mark.CheckEnd(framer.stopped()));
    chunk.discarded_bytes = framer.TakeDroppedBytes();
    return fault;
  }

  // The inlet's own are written over while the chunk is being decoded.
  static void KeepBytes(Chunk& chunk) {
    chunk.bytes.Clear();
    for (const Morsel& morsel : chunk.morsels) chunk.bytes.Append(morsel.text);
    const char* next = chunk.bytes.data();
    for (Morsel& morsel : chunk.morsels)
      morsel.text = {std::exchange(next, next + morsel.text.size()), morsel.text.size()};
  }

  mutable LiveSources sources_;
  std::deque<Arrival> sampled_;
  std::map<Sender, std::shared_ptr<Splitting>> senders_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Input>> ReadLive(std::vector<Address> addresses, Liveness liveness) {
  std::unique_ptr<Input> input;
  MR_RETURN_IF_ERROR(
      Catching([&] { input = std::make_unique<LiveInput>(std::move(addresses), liveness); }));
  return input;
}

}  // namespace millrace
