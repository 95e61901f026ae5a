// A worker's connections.

#include <utility>

#include "core/runtime/worker/worker.h"

namespace millrace::runtime {

absl::StatusOr<size_t> Worker::OpenInput(Id input, Id stream, bool events, bool stops_at_end_mark) {
  const auto found = streams_.find(stream);
  if (found == streams_.end()) return Closed("this stream is closed");
  const std::shared_ptr<const StreamSpec>& spec = found->second.spec;
  Input fresh{stream, spec, RecordFramer(spec->decode, /*resumes=*/true)};
  RecordFramer& framer = inputs_.try_emplace(input, std::move(fresh)).first->second.framer;
  framer.ExpectEvents(events);
  if (stops_at_end_mark) framer.StopAtEndMark();
  return MaxMorselBytes(spec->schema().size(), context_.budget.limit());
}

absl::StatusOr<Worker::Input*> Worker::FindInput(Id input) {
  const auto found = inputs_.find(input);
  if (found == inputs_.end() || !streams_.contains(found->second.stream))
    return Closed("this stream is closed");
  return &found->second;
}

absl::StatusOr<char*> Worker::Reserve(Id input, size_t count) {
  MR_ASSIGN_OR_RETURN(Input* const found, FindInput(input));
  return found->framer.Reserve(count);
}

absl::StatusOr<Worker::Fed> Worker::Feed(Id input, size_t count, Splitter::Edge edge, double now) {
  MR_ASSIGN_OR_RETURN(Input* const found, FindInput(input));
  std::vector<Morsel> morsels;
  const absl::Status split = found->framer.Split(count, edge, morsels);
  return Decode(*found, split, morsels, now);
}

absl::StatusOr<Worker::Fed> Worker::FeedMessages(Id input, std::span<const uint32_t> ends,
                                                 double now) {
  MR_ASSIGN_OR_RETURN(Input* const found, FindInput(input));
  std::vector<Morsel> morsels;
  const absl::Status split = found->framer.SplitMessages(ends, morsels);
  return Decode(*found, split, morsels, now);
}

// The records before a fault in the input are decoded all the same.
absl::StatusOr<Worker::Fed> Worker::Decode(Input& input, absl::Status split,
                                           std::span<Morsel> morsels, double now) {
  Stream& stream = streams_.at(input.stream);
  RecordFramer& framer = input.framer;
  stream.of_host[Counter::kDroppedBytes] += framer.TakeDroppedBytes();
  for (Morsel& morsel : morsels) morsel.dictionaries = &input.dictionaries;
  Fed fed{stream.shard->Decode(morsels, now, input.admissions), framer.last_event_id(),
          framer.stopped(), framer.waiting_bytes()};
  fed.unmatched.resize(framer.AllowUnmatched(fed.unmatched.size(), now));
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

absl::Status Worker::TakeRefusal(Id input) {
  MR_ASSIGN_OR_RETURN(Input* const found, FindInput(input));
  return std::exchange(found->admissions->refusal, {});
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
  for (const auto& [input_id, input] : inputs_) {
    if (input.stream == id) counters[Counter::kUnparsedBytes] += input.framer.waiting_bytes();
  }
  stream.shard->SetHostCounters(counters);
}

}  // namespace millrace::runtime
