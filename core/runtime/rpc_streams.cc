// The calls that make streams, feed them and keep their accounts.

#include <algorithm>
#include <utility>

#include "core/runtime/rpc.h"

namespace millrace {
namespace {

using enum Counter;

// Indexed by Splitter::Edge.
constexpr std::string_view kEdgeNames[] = {"more", "pause", "message", "end", "cut"};

Json ToJson(const Directive& directive) {
  return Json::Object(
      {{"evictBefore", directive.evict_before}, {"newestTime", directive.newest_time}});
}

Directive DirectiveFrom(const Json& json) {
  return {json["evictBefore"].count(), json["newestTime"].number()};
}

}  // namespace

// {id, options} gives {columns, binary}.
Rpc::Reply Rpc::CreateStream(const Json& request) {
  auto stream = std::make_shared<Stream>();
  MR_ASSIGN_OR_RETURN(stream->shard, Shard::Create(request["options"], worker_));
  stream->coordinator = std::make_unique<Coordinator>(stream->shard->spec(), workers_);
  streams_[request["id"].count()] = stream;
  const StreamSpec& spec = stream->shard->spec();
  return Json::Object(
      {{"columns", spec.schema().ToJson()}, {"binary", IsBinary(spec.decode.format)}});
}

// {id, stream, resumes, events, stopsAtEndMark} gives the most bytes to feed it at once. An inlet
// may be opened again for each new transport.
Rpc::Reply Rpc::OpenInlet(const Json& request) {
  MR_ASSIGN_OR_RETURN(const auto* stream, Find(streams_, request["stream"]));
  Source source{*stream,
                RecordFramer((*stream)->shard->spec().decode, request["resumes"].is_true())};
  RecordFramer& framer =
      sources_.try_emplace(request["id"].count(), std::move(source)).first->second.framer;
  framer.ExpectEvents(request["events"].is_true());
  if (request["stopsAtEndMark"].is_true()) framer.StopAtEndMark();
  return Json(budget_.MaxBatchBytes((*stream)->shard->spec().schema().size()));
}

// {id, size, edge, now, dealTo} takes the bytes reserved in an inlet. With {messages}
// for {size, edge}, the payload has their ends. It decodes the morsels or, given the
// worker to deal to, outputs them for its "stream.decode". It gives Progress(), and
// also {unmatched, lastEventId, stopped, waitingBytes}.
Rpc::Reply Rpc::FeedInlet(const Json& request) {
  MR_ASSIGN_OR_RETURN(Source* const source, Find(sources_, request["id"]));
  auto& [stream, framer, dictionaries, relay] = *source;
  Counters& counters = stream->shard->counters();
  const double now = request["now"].number();

  std::vector<Morsel> morsels;
  absl::Status status;
  if (request["messages"].is_true()) {
    const std::vector<uint32_t> ends =
        WireReader(payload_.view()).GetArray<uint32_t>(payload_.size() / sizeof(uint32_t));
    status = framer.SplitMessages(ends, morsels);
  } else {
    const auto edge = static_cast<Splitter::Edge>(
        std::ranges::find(kEdgeNames, request["edge"].text()) - kEdgeNames);
    status = framer.Split(request["size"].count(), edge, morsels);
  }
  counters[kDroppedBytes] += framer.TakeDroppedBytes();

  if (request["dealTo"].is_number()) {
    const DictionaryRelay::SharedBuffers buffers = relay.Route(request["dealTo"].count(), morsels);
    OutputPieces(morsels);
  } else {
    for (Morsel& morsel : morsels) morsel.dictionaries = &dictionaries;
    status.Update(Decode(*stream, morsels, now));
  }
  MR_RETURN_IF_ERROR(status);

  Json reply = Progress(*stream);
  const std::vector<std::string> records = stream->shard->rejects().TakeUnmatched();
  Json unmatched = Json::Array();
  for (const std::string& record :
       std::span(records).first(framer.AllowUnmatched(records.size(), now)))
    unmatched.Push(record);
  reply.Add("unmatched", std::move(unmatched));
  reply.Add("stopped", framer.stopped());
  reply.Add("waitingBytes", framer.waiting_bytes());
  if (const std::optional<std::string> id = framer.last_event_id()) reply.Add("lastEventId", *id);
  return reply;
}

void Rpc::OutputPieces(std::span<const Morsel> morsels) {
  WireWriter out;
  size_t bytes = 0;
  for (const Morsel& morsel : morsels)
    bytes += sizeof(morsel) + morsel.note.size() + morsel.text.size();
  out.Reserve(bytes);
  for (const Morsel& morsel : morsels) morsel.Save(out);
  output_ = std::move(out).Take();
}

// {id, now}, with dealt morsels as payload, gives Progress(). They share one set of
// dictionaries, so at most one inlet of a stream may deal.
Rpc::Reply Rpc::DecodePieces(const Json& request) {
  MR_ASSIGN_OR_RETURN(const auto* stream, Find(streams_, request["id"]));
  std::vector<Morsel> morsels;
  for (WireReader in(payload_.view()); !in.done();) morsels.push_back(Morsel::Load(in));
  MR_RETURN_IF_ERROR(Decode(**stream, morsels, request["now"].number()));
  (*stream)->shard->rejects().TakeUnmatched();  // Only a connection has listeners.
  return Progress(**stream);
}

absl::Status Rpc::Decode(Stream& stream, std::span<const Morsel> morsels, double now) {
  absl::Status admitted = budget_.Admit(HeldBytes());
  if (admitted.ok() || morsels.empty()) return stream.shard->Decode(morsels, now);
  for (const Morsel& morsel : morsels) {
    // Input may resume once memory is freed, and its frames will need their labels.
    if (morsel.kind == Morsel::Kind::kDictionary) {
      stream.shard->decoder().Decode(morsel);
    } else {
      stream.shard->counters()[kDroppedBytes] += morsel.text.size();
    }
  }
  return admitted;
}

// {reportDue} says that the stream has grown enough to matter to its `keepBytes`, and {mustConfer}
// is as in MemoryBudget.
Json Rpc::Progress(const Stream& stream) {
  const std::optional<uint64_t> keep_bytes = stream.shard->spec().retention.bytes;
  const bool report_due = workers_ > 1 && keep_bytes &&
                          stream.shard->MemoryBytes() > stream.reported_bytes + (*keep_bytes / 16);
  return Json::Object({{"reportDue", report_due}, {"mustConfer", budget_.MustConfer(HeldBytes())}});
}

// Gives the bytes that this worker holds, and takes any {othersBytes} that the rest hold.
Rpc::Reply Rpc::ShareMemory(const Json& request) {
  if (request["othersBytes"].is_number()) budget_.HearOfOthers(request["othersBytes"].count());
  return Json(HeldBytes());
}

uint64_t Rpc::HeldBytes() const {
  uint64_t bytes = 0;
  for (const auto& [id, stream] : streams_) bytes += stream->shard->MemoryBytes();
  return bytes;
}

// {id, host: counters} outputs a report, and gives the revisions of its {rows, windows}.
Rpc::Reply Rpc::ReportStream(const Json& request) {
  MR_ASSIGN_OR_RETURN(const auto* stream, Find(streams_, request["id"]));
  Report report = (*stream)->shard->TakeReport();
  report.counters += HostCounters(**stream, request["host"]);
  (*stream)->reported_bytes = report.counters[kMemoryBytes];
  WireWriter out;
  report.Save(out);
  output_ = std::move(out).Take();
  Json windows = Json::Object();
  for (const auto& [id, window] : (*stream)->shard->store().windows())
    windows.Add(absl::StrCat(id), window->revision());
  return Json::Object({{"rows", report.counters[kRowsIn] + report.counters[kEvicted]},
                       {"windows", std::move(windows)}});
}

Counters Rpc::HostCounters(const Stream& stream, const Json& host) const {
  Counters counters = Counters::FromJson(host);
  for (const auto& [id, source] : sources_) {
    if (source.stream.get() == &stream) counters[kUnparsedBytes] += source.framer.waiting_bytes();
  }
  return counters;
}

// {id, directive}
Rpc::Reply Rpc::DirectStream(const Json& request) {
  MR_ASSIGN_OR_RETURN(const auto* stream, Find(streams_, request["id"]));
  (*stream)->shard->Apply(DirectiveFrom(request["directive"]));
  return Json();
}

// {id, worker}, with its report as payload or with {died}, gives {directives,
// settled, newestTime}.
Rpc::Reply Rpc::Coordinate(const Json& request) {
  MR_ASSIGN_OR_RETURN(const auto* stream, Find(streams_, request["id"]));
  Coordinator& coordinator = *(*stream)->coordinator;
  const auto worker = static_cast<uint32_t>(request["worker"].count());
  if (request["died"].is_true()) {
    coordinator.Lose(worker);
    for (auto& [id, source] : sources_) {
      if (source.stream == *stream) source.relay.Forget(worker);
    }
  } else {
    WireReader in(payload_.view());
    coordinator.Update(worker, Report::Load(in));
  }
  Json directives = Json::Array();
  for (const Directive& directive : coordinator.Direct()) directives.Push(ToJson(directive));
  const double newest = coordinator.newest_time();
  return Json::Object({{"directives", std::move(directives)},
                       {"settled", coordinator.settled()},
                       {"newestTime", newest == -kInfinity ? kMissing : newest}});
}

// {id, host: counters} gives the statistics as of the last reports. It is for the
// thread that deals, which is not also a worker.
Rpc::Reply Rpc::ReadStatistics(const Json& request) {
  MR_ASSIGN_OR_RETURN(const auto* stream, Find(streams_, request["id"]));
  Counters own = HostCounters(**stream, request["host"]);
  return (*stream)->coordinator->Statistics(own += (*stream)->shard->counters());
}

}  // namespace millrace
