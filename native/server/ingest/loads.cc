#include "native/server/ingest/loads.h"

#include <algorithm>
#include <utility>

#include "core/base/failure.h"
#include "core/base/text/text.h"
#include "native/server/ingest/client_input.h"
#include "native/server/ingest/roots.h"
#include "native/server/ingest/source_writer.h"
#include "native/sources/whole_file_reader.h"

namespace millrace {

class Loads::Load {
 public:
  Load(Loads& owner, std::string id, Json args)
      : owner_(owner),
        journal_(owner.context_.journal()),
        id_(std::move(id)),
        args_(std::move(args)) {}

  Task<> Run() {
    const CommandRecord record = co_await journal_.Read(
        [&](Database& database) { return CommandRecord(database, id_, "load"); });
    if (record.finished()) co_return Settle(record.last_event());
    if (!record.is_new()) {
      args_ = record.args();
      last_seq_ = record.last_event()["seq"].count();
    }
    absl::Status fault = co_await Settled(Check(record.is_new()));
    if (record.is_new()) Must(fault);
    if (fault.ok()) fault = co_await Settled(ReadAll());
    // The next start resumes it.
    if (stop_.stop_requested() && !aborted_) co_return;
    co_await Conclude(fault);
  }

  // Whether it failed for want of room, and sending its id again goes on from there.
  bool resumable() const { return resumable_; }

  // An end that its caller has been told of must be recorded, or the next start would resume it.
  Task<> RecordItsEnd() {
    while (!unrecorded_.is_null()) {
      const bool last_try = owner_.suspending_;
      const absl::Status outcome = co_await Settled(journal_.Write([this](Database& database) {
        CommandRecord record(database, id_, "load");
        if (record.is_new() || record.last_event()["seq"].count() != last_seq_) return;
        resumable_ ? record.Stall(unrecorded_) : void(record.Add(unrecorded_));
        record.Save(database);
      }));
      if (outcome.ok() || last_try) break;
      co_await Sleep(kPublishMs);
    }
  }

  void Stop(bool for_good) {
    aborted_ |= for_good;
    stop_.request_stop();
  }

  void Settle(Json terminal_event) {
    outcome_ = std::move(terminal_event);
    settled_.Notify();
  }

  Task<Json> Outcome(std::stop_token waiting) {
    const std::stop_callback wake(waiting, [this] { settled_.Notify(); });
    while (outcome_.is_null() && !waiting.stop_requested()) co_await settled_.Wait();
    co_return OutcomeOf(outcome_);
  }

 private:
  struct File {
    std::string given;
    StreamMetrics metrics;
    bool ended = false;
    absl::Status fault;
  };

  Task<> Check(bool is_new) {
    Options options(args_, "the command 'load'");
    const std::optional<std::string> stream = options.Text("stream");
    if (!stream) options.Refuse("stream", "a stream's name");
    for (std::string& path : options.Texts("paths")) files_.push_back({std::move(path)});
    if (files_.empty() || files_.size() > kMaxLoadPaths)
      options.Refuse("paths", "from 1 to 10,000 files under the server's roots");
    Must(options.Finish());
    stream_ = &owner_.catalog_.Stream(*stream);
    if (!is_new) co_return;
    co_await owner_.context_.NextInputLoop().Call([this] {
      for (const File& file : files_) Must(ResolveUnderRoots(owner_.context_.config(), file.given));
    });
  }

  Task<> ReadAll() {
    co_await Record(ProgressEvent());
    TellSources(Json::Object({{"type", "start"}, {"total", files_.size()}}));
    // In order, since the stream's time, its keys and the rows that it keeps all go by that.
    for (size_t index = 0; index < files_.size() && !stop_.stop_requested(); ++index) {
      File& file = files_[index];
      Reading reading;
      file.fault = co_await Settled(owner_.context_.NextInputLoop().Run(ReadFile(index, reading)));
      file.metrics = std::move(reading.metrics);
      file.ended = reading.ended;
      if (IsTheServers(file.fault)) Must(file.fault);
      if (!file.ended && file.fault.ok()) co_return;

      ++finished_;
      Json event = Summary(file);
      event.Add("type", "source");
      event.Add("index", index);
      TellSources(event);
      co_await Record(ProgressEvent());
    }
  }

  struct Reading {
    StreamMetrics metrics;
    bool ended = false;
  };

  // This alone runs on an input loop.
  Task<> ReadFile(size_t index, Reading& reading) {
    ServerContext& context = owner_.context_;
    const auto path = ResolveUnderRoots(context.config(), files_[index].given);
    const absl::StatusOr<Descriptor> file = path.ok() ? path->Open() : path.status();
    const auto delivered = [&](const StreamMetrics& so_far) {
      return context.front().Run(NoteDelivered(index, so_far));
    };
    WholeFileReader reader(file.ok() ? absl::StrCat("/dev/fd/", file->get()) : "",
                           files_[index].given, WholeFileReader::IfChanged::kFail);
    SourceWriter writer(journal_, *stream_, reader,
                        {.key = {Reader(), absl::StrCat(index)},
                         .origin = Splitter::Origin::kFile,
                         .stop = stop_.get_token(),
                         .delivered = delivered});
    const absl::Status outcome = co_await Settled(writer.Run());
    reading.metrics = writer.metrics();
    // A file that was finished before a restart need not be there any more.
    if (!outcome.ok()) Must(file.status());
    Must(outcome);
    reading.ended = reader.ended();
  }

  Task<> NoteDelivered(size_t index, StreamMetrics so_far) {
    files_[index].metrics = std::move(so_far);
    if (SteadyClockMs() >= next_report_ms_) co_await Record(ProgressEvent());
  }

  // A fault that is no file's, and may pass.
  static bool IsTheServers(const absl::Status& fault) {
    return IsJournalFailed(fault) || IsJournalDamaged(fault) || IsMemoryFull(fault);
  }

  Task<> Conclude(absl::Status fault) {
    const bool whole = finished_ == files_.size();
    for (const File& file : files_) fault.Update(Within(file.given, file.fault));
    if (aborted_ && !whole) fault = WithCode("CANCELLED", "the load was cancelled");

    Json event = DoneEvent(Result());
    if (!fault.ok()) {
      event.Set("type", aborted_ && !whole ? "cancelled" : "failed");
      event.Add("error", FailureToJson(fault));
    }
    // Nothing has been recorded, so it is as if it had been refused.
    if (last_seq_ == 0) Must(fault);
    resumable_ = IsTheServers(fault) && stream_->config().durable;
    if (!resumable_ && (co_await Settled(Record(event))).ok()) co_return Settle(event);

    // What cannot be recorded cannot be acknowledged.
    if (fault.ok()) {
      resumable_ = stream_->config().durable;
      event.Set("type", "failed");
      event.Add("error",
                FailureToJson(JournalFailed("the load's rows are stored, but its end is not")));
    }
    event.Add("seq", last_seq_ + 1);
    unrecorded_ = event;
    owner_.progress_.events().Publish({id_, event});
    Settle(event);
  }

  Task<> Record(Json event) {
    next_report_ms_ = SteadyClockMs() + kPublishMs;
    const Json added = co_await journal_.Write([&](Database& database) {
      CommandRecord record(database, id_, "load");
      record.set_args(args_);
      Json numbered = record.Add(event);
      record.Save(database);
      if (record.finished()) ForgetPlaces(database, Reader());
      return numbered;
    });
    last_seq_ = added.items().back()["seq"].count();
    for (const Json& numbered : added.items()) owner_.progress_.events().Publish({id_, numbered});
  }

  void TellSources(Json event) { owner_.progress_.events().Publish({id_, std::move(event)}); }

  Json ProgressEvent() const {
    Counters total;
    for (const File& file : files_) total += file.metrics.counters;
    return Json::Object({{"type", "progress"},
                         {"finished", finished_},
                         {"total", files_.size()},
                         {"rowsIn", total[Counter::kRowsIn]},
                         {"bytesIn", total[Counter::kBytesIn]}});
  }

  static Json Summary(const File& file) {
    Json summary = Json::Object({{"path", file.given},
                                 {"rowsIn", file.metrics.counters[Counter::kRowsIn]},
                                 {"badLines", file.metrics.counters[Counter::kBadLines]}});
    if (!file.fault.ok()) summary.Add("error", FailureToJson(file.fault));
    return summary;
  }

  Json Result() const {
    if (stream_ == nullptr) return {};
    StreamMetrics total;
    Json files = Json::Array();
    for (const File& file : files_) {
      total.Add(file.metrics);
      files.Push(Summary(file));
    }
    Json result = CountsOf(total, stream_->spec()->schema());
    result.Add("files", std::move(files));
    return result;
  }

  std::string Reader() const { return "load " + id_; }

  Loads& owner_;
  Journal& journal_;
  const std::string id_;
  Json args_;
  ServedStream* stream_ = nullptr;
  std::vector<File> files_;
  size_t finished_ = 0;
  uint64_t last_seq_ = 0;
  double next_report_ms_ = 0;
  std::stop_source stop_;
  bool aborted_ = false;
  Json outcome_;
  Json unrecorded_;
  bool resumable_ = false;
  AsyncEvent settled_;
};

Task<> Loads::Resume() {
  const std::vector<std::string> ids = co_await context_.journal().Read(
      [](Database& database) { return UnfinishedCommands(database, kCommandKind); });
  for (const std::string& id : ids) Start(id, Json());
}

Task<Json> Loads::Run(std::string id, Json args, std::stop_token waiting) {
  if (!running_.contains(id) && running_.size() >= kMaxLoads)
    throw Failure(LimitExceeded("the server is running its limit of ", kMaxLoads, " loads"));
  const std::shared_ptr<Load> load = Start(id, args);
  co_return co_await load->Outcome(std::move(waiting));
}

std::shared_ptr<Loads::Load> Loads::Start(const std::string& id, const Json& args) {
  if (const auto found = running_.find(id); found != running_.end()) return found->second;
  auto load = std::make_shared<Load>(*this, id, args);
  running_[id] = load;
  tasks_.Start(Keep(id, load));
  return load;
}

Task<> Loads::Keep(std::string id, std::shared_ptr<Load> load) {
  const absl::Status refusal = co_await Settled(load->Run());
  if (!refusal.ok()) load->Settle(Json::Object({{"error", FailureToJson(refusal)}}));
  const bool resumable = load->resumable();
  if (resumable) running_.erase(id);
  co_await load->RecordItsEnd();
  if (!resumable) running_.erase(id);
}

void Loads::Abort(const std::string& id) {
  if (const auto found = running_.find(id); found != running_.end()) found->second->Stop(true);
}

Task<> Loads::Suspend() {
  suspending_ = true;
  for (const auto& [id, load] : running_) load->Stop(false);
  Must(co_await tasks_.Join());
}

}  // namespace millrace
