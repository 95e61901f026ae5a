// One of an engine's workers, on a thread of its own.

#include "core/runtime/worker/worker.h"

#include "core/base/failure.h"
#include "wasm/envelopes.h"
#include "wasm/file_scanner.h"

namespace millrace::wasm {
namespace {

class BoundWorker {
 public:
  BoundWorker(uint32_t index, uint32_t workers, std::optional<double> memory_bytes)
      : worker_({workers, static_cast<uint64_t>(memory_bytes.value_or(kDefaultMemoryBytes))},
                index) {}

  absl::Status Receive(Input bytes) {
    MR_ASSIGN_OR_RETURN(runtime::Message message, ReadMessage(std::move(bytes)));
    worker_.Receive(std::move(message));
    return absl::OkStatus();
  }

  bool busy() const { return worker_.busy(); }
  void Step() { worker_.Step(); }
  bool has_news() const { return worker_.has_news(); }
  void SendNews() { worker_.SendNews(); }
  bool awaits_codecs() const { return worker_.awaits_codecs(); }
  void NoteCodecs() { worker_.NoteCodecs(); }

  std::optional<double> NextEnvelope() { return envelopes_.Next(worker_.TakeEnvelopes()); }
  // A worker sends no morsels, and so each message is one part.
  BytesView message() const { return envelopes_.parts().front(); }
  BytesView attachment() const { return envelopes_.attachment(); }

  absl::StatusOr<uint32_t> OpenInput(uint32_t input, double stream, bool events, bool stops,
                                     bool is_file, const std::string& wanted_events) {
    runtime::Worker::InputOptions options = {events, stops, is_file};
    MR_ASSIGN_OR_RETURN(const Json names, Json::Parse(wanted_events));
    for (const Json& name : names.items()) options.wanted_events.push_back(name.text());
    return worker_.OpenInput(input, ToId(stream), options);
  }

  void CloseInput(uint32_t input) { worker_.CloseInput(input); }

  absl::Status SwitchFile(uint32_t input, uint32_t part, const std::string& name,
                          double modified_ms, bool is_new) {
    return worker_.SwitchFile(input, part, InputFile::Of(name, modified_ms), is_new);
  }

  // What goes to several streams is read whole.
  absl::StatusOr<std::unique_ptr<BoundFileScanner>> ScanParquet(uint32_t input, double file_bytes,
                                                                bool is_shared) {
    MR_ASSIGN_OR_RETURN(ReadNeeds needs, worker_.NeedsOf(input));
    return std::make_unique<BoundFileScanner>(file_bytes,
                                              is_shared ? ReadNeeds() : std::move(needs));
  }

  absl::StatusOr<BytesView> Reserve(uint32_t input, uint32_t count) {
    MR_ASSIGN_OR_RETURN(char* const room, worker_.Reserve(input, count));
    return BytesView{{room, count}};
  }

  absl::StatusOr<Json> Feed(uint32_t input, uint32_t count, Splitter::Edge edge, double now) {
    return FedToJson(worker_.Feed(input, count, edge, now));
  }

  absl::StatusOr<Json> FeedMessages(uint32_t input, const Input& ends, double now) {
    const size_t count = ends.view().size() / sizeof(uint32_t);
    return FedToJson(
        worker_.FeedMessages(input, WireReader(ends.view()).GetArray<uint32_t>(count), now));
  }

  uint32_t CountWaiting(uint32_t input) const { return worker_.CountWaiting(input); }

  bool is_held_up() const { return worker_.is_held_up(); }
  bool IsInputHeldUp(uint32_t input) const { return worker_.IsHeldUp(input); }
  void AskForRoom(double now) { worker_.AskForRoom(now); }
  void StopWaiting(uint32_t input) { worker_.StopWaiting(input); }

  absl::StatusOr<Json> TakeOutcome(uint32_t input, double now) {
    MR_ASSIGN_OR_RETURN(const std::vector<std::string> unmatched, worker_.TakeOutcome(input, now));
    return Json::Array(unmatched);
  }

  void CountBytes(double stream, double received, double waiting, double dropped) {
    Counters change;
    change[Counter::kBytesIn] = static_cast<uint64_t>(received);
    change[Counter::kUnparsedBytes] = static_cast<int64_t>(waiting);
    change[Counter::kDroppedBytes] = static_cast<uint64_t>(dropped);
    worker_.AddHostCounters(ToId(stream), change);
  }

 private:
  static absl::StatusOr<Json> FedToJson(const absl::StatusOr<runtime::Worker::Fed>& fed) {
    MR_RETURN_IF_ERROR(fed.status());
    Json json = Json::Object({{"unmatched", Json::Array(fed->unmatched)},
                              {"isBinary", fed->is_binary},
                              {"isUnfinished", fed->is_unfinished},
                              {"stopped", fed->stopped},
                              {"waitingBytes", fed->waiting_bytes}});
    const EventProgress& events = fed->events;
    if (events.last_id || events.retry_ms || !events.names.empty())
      json.Add("events", events.ToJson());
    if (!fed->warning.ok()) json.Add("warning", FailureToJson(fed->warning));
    return json;
  }

  runtime::Worker worker_;
  EnvelopeQueue envelopes_;
};

}  // namespace

EMSCRIPTEN_BINDINGS(worker) {
  emscripten::class_<BoundWorker>("Worker")
      .constructor<uint32_t, uint32_t, std::optional<double>>()
      .function("receive(message)", &BoundWorker::Receive)
      .function("busy", &BoundWorker::busy)
      .function("step", &BoundWorker::Step)
      .function("hasNews", &BoundWorker::has_news)
      .function("sendNews", &BoundWorker::SendNews)
      .function("nextEnvelope", &BoundWorker::NextEnvelope)
      .function("viewMessage", &BoundWorker::message)
      .function("viewAttachment", &BoundWorker::attachment)
      .function("openInput(input, stream, events, stopsAtEndMark, isFile, wantedEvents)",
                &BoundWorker::OpenInput)
      .function("closeInput(input)", &BoundWorker::CloseInput)
      .function("awaitsCodecs", &BoundWorker::awaits_codecs)
      .function("noteCodecs", &BoundWorker::NoteCodecs)
      .function("switchFile(input, part, name, modifiedMs, isNew)", &BoundWorker::SwitchFile)
      .function("scanParquet(input, fileBytes, isShared)", &BoundWorker::ScanParquet)
      .function("reserve(input, count)", &BoundWorker::Reserve)
      .function("feed(input, count, edge, now)", &BoundWorker::Feed)
      .function("feedMessages(input, ends, now)", &BoundWorker::FeedMessages)
      .function("countWaiting(input)", &BoundWorker::CountWaiting)
      .function("isHeldUp", &BoundWorker::is_held_up)
      .function("isInputHeldUp(input)", &BoundWorker::IsInputHeldUp)
      .function("askForRoom(now)", &BoundWorker::AskForRoom)
      .function("stopWaiting(input)", &BoundWorker::StopWaiting)
      .function("takeOutcome(input, now)", &BoundWorker::TakeOutcome)
      .function("countBytes(stream, received, waiting, dropped)", &BoundWorker::CountBytes);
}

}  // namespace millrace::wasm
