// A worker's connections.

#include <algorithm>
#include <utility>

#include "core/runtime/worker/worker.h"

namespace millrace::runtime {

absl::StatusOr<size_t> Worker::OpenInput(Id input, Id stream, const InputOptions& options) {
  const auto found = streams_.find(stream);
  if (found == streams_.end()) return Closed("this stream is closed");
  const StreamSpecPtr& spec = found->second.shard->spec();
  MR_RETURN_IF_ERROR(spec->CheckTakesInput());
  const auto origin = options.is_file ? Splitter::Origin::kFile : Splitter::Origin::kFeed;
  Input fresh{stream, spec, origin};
  fresh.admissions->waits_for_room = !options.is_file;
  RecordFramer& framer = inputs_.try_emplace(input, std::move(fresh)).first->second.framer();
  framer.ExpectEvents(options.events, options.wanted_events);
  if (options.stops_at_end_mark) framer.StopAtEndMark();
  return MaxMorselBytes(spec->schema().size(), context_.budget.limit());
}

absl::StatusOr<Worker::Input*> Worker::FindInput(Id input) {
  const auto found = inputs_.find(input);
  if (found == inputs_.end() || !streams_.contains(found->second.stream))
    return Closed("this stream is closed");
  return &found->second;
}

absl::Status Worker::SwitchFile(Id input, uint32_t part, InputFile file, bool is_new) {
  MR_ASSIGN_OR_RETURN(Input* const found, FindInput(input));
  if (is_new) found->framers.erase(part);
  found->part = part;
  found->framer().SetFile(std::move(file));
  return absl::OkStatus();
}

absl::StatusOr<ReadNeeds> Worker::NeedsOf(Id input) {
  MR_ASSIGN_OR_RETURN(Input* const found, FindInput(input));
  return ReadNeeds::Of(found->spec->decode, [this, stream = found->stream](ZoneOf zone_of) {
    const Shard* const shard = FindShard(stream);
    return shard == nullptr || MayPassWhere(*shard->spec(), zone_of);
  });
}

absl::StatusOr<char*> Worker::Reserve(Id input, size_t count) {
  MR_ASSIGN_OR_RETURN(Input* const found, FindInput(input));
  return found->framer().Reserve(count);
}

absl::StatusOr<Worker::Fed> Worker::Feed(Id input, size_t count, Splitter::Edge edge, double now) {
  MR_ASSIGN_OR_RETURN(Input* const found, FindInput(input));
  std::vector<Morsel> morsels;
  const absl::Status split = found->framer().Split(count, edge, morsels);
  return Decode(*found, split, std::move(morsels), now);
}

absl::StatusOr<Worker::Fed> Worker::FeedMessages(Id input, std::span<const uint32_t> ends,
                                                 double now) {
  MR_ASSIGN_OR_RETURN(Input* const found, FindInput(input));
  std::vector<Morsel> morsels;
  const absl::Status split = found->framer().SplitMessages(ends, morsels);
  return Decode(*found, split, std::move(morsels), now);
}

// The records before a fault in the input are decoded all the same.
absl::StatusOr<Worker::Fed> Worker::Decode(Input& input, absl::Status split,
                                           std::vector<Morsel> morsels, double now) {
  Stream& stream = streams_.at(input.stream);
  RecordFramer& framer = input.framer();
  stream.of_host[Counter::kDroppedBytes] += framer.TakeDroppedBytes();
  stream.shard->Decode(std::move(morsels), now, input.admissions);
  Fed fed{TakeUnmatched(input, now), framer.event_progress(), framer.TakeWarning(),
          framer.is_binary(),        framer.is_unfinished(),  framer.stopped(),
          framer.waiting_bytes()};
  UpdateHostCounters(input.stream);
  Settle();
  split.Update(std::exchange(input.admissions->refusal, {}));
  MR_RETURN_IF_ERROR(split);
  return fed;
}

size_t Worker::CountWaiting(Id input) const {
  const auto found = inputs_.find(input);
  if (found == inputs_.end() || !streams_.contains(found->second.stream)) return 0;
  return found->second.admissions->waiting;
}

bool Worker::awaits_codecs() const {
  return std::ranges::any_of(streams_,
                             [](const auto& entry) { return entry.second.shard->awaits_codecs(); });
}

bool Worker::is_held_up() const {
  return std::ranges::any_of(streams_,
                             [](const auto& entry) { return entry.second.shard->is_held_up(); });
}

bool Worker::IsHeldUp(Id input) const {
  return CountWaiting(input) > 0 && streams_.at(inputs_.at(input).stream).shard->is_held_up();
}

void Worker::AskForRoom(double now) {
  for (const auto& [id, stream] : streams_) {
    if (stream.shard->is_held_up()) stream.shard->AskForRoom(now);
  }
  Settle();
}

void Worker::StopWaiting(Id input) {
  const absl::StatusOr<Input*> found = FindInput(input);
  if (!found.ok()) return;
  (*found)->admissions->waits_for_room = false;
  Settle();
}

absl::StatusOr<std::vector<std::string>> Worker::TakeOutcome(Id input, double now) {
  MR_ASSIGN_OR_RETURN(Input* const found, FindInput(input));
  MR_RETURN_IF_ERROR(std::exchange(found->admissions->refusal, {}));
  return TakeUnmatched(*found, now);
}

std::vector<std::string> Worker::TakeUnmatched(Input& input, double now) {
  std::vector<std::string> records = std::exchange(input.admissions->unmatched, {});
  records.resize(input.framer().AllowUnmatched(records.size(), now));
  return records;
}

void Worker::AddHostCounters(Id stream, const Counters& change) {
  const auto found = streams_.find(stream);
  if (found == streams_.end()) return;
  found->second.of_host += change;
  UpdateHostCounters(stream);
}

void Worker::UpdateHostCounters(Id id) {
  Stream& stream = streams_.at(id);
  Counters counters = stream.of_host;
  counters[Counter::kUnparsedBytes] += stream.shard->WaitingBytesOfConnections();
  for (const auto& [input_id, input] : inputs_) {
    if (input.stream != id) continue;
    for (const auto& [part, framer] : input.framers)
      counters[Counter::kUnparsedBytes] += framer.waiting_bytes();
  }
  stream.shard->SetHostCounters(counters);
}

}  // namespace millrace::runtime
