#include "native/server/delivery/sinks.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "core/base/failure.h"
#include "core/base/text/text.h"
#include "core/base/time/calendar.h"
#include "native/base/terminal_text.h"
#include "native/journal/position_keys.h"
#include "native/journal/sink_cursors.h"
#include "native/server/delivery/retrying.h"
#include "native/server/query/pacer.h"

namespace millrace {
namespace {

// A file is begun before its period is over if this much waits for it.
constexpr uint64_t kMaxFileBytes = 64 * kMiB;

// Sends a stream's rows from the journal to one destination. It belongs to one input loop.
class SinkRunner {
 public:
  SinkRunner(ServerContext& context, ServedStream& stream, size_t index, SinkCursor cursor)
      : context_(context),
        stream_(stream),
        index_(index),
        destination_(*stream.config().sinks[index]),
        cursor_(std::move(cursor)),
        held_{cursor_.done} {}

  Task<> Run(Loop& loop, std::stop_token stop) {
    TaskGroup beside(loop.executor());
    beside.Start(KeepCounting(stop));
    Show();
    co_await KeepTrying(
        loop, stop, [this](std::stop_token each) { return Connect(std::move(each)); },
        [this](const absl::Status& fault) { NoteFailure(fault); });
    Must(co_await beside.Join());
    // Nobody should have to start a server again to be given its last file.
    if (every_ms() == 0 || context_.config().cluster) co_return;
    if (const absl::Status fault = co_await Settled(WriteLastFiles()); !fault.ok())
      NoteFailure(fault);
  }

 private:
  // Rows that have been read from the journal, and what they took there.
  struct InHand {
    OutgoingRows outgoing;
    StreamLog::Extent extent;
  };

  double every_ms() const { return destination_.traits().every_ms; }
  uint64_t batch_bytes() const {
    return every_ms() > 0 ? std::min(kMaxFileBytes, stream_.config().sink_bytes / 4)
                          : kRowGroupBytes;
  }
  double PeriodEnd(double time) const {
    return every_ms() > 0 ? FloorTo(time, every_ms()) + every_ms() : kInfinity;
  }

  Task<> Connect(std::stop_token stop) {
    const auto use = [&](Destination::Send send) -> Task<> {
      if (failure_.ok() || held_.rows == 0) NoteSuccess();
      do {
        while (IsDue() && !stop.stop_requested()) co_await SendHeld(send, stop);
      } while (co_await Elapse(kPublishMs, stop));
    };
    co_await destination_.Open(
        {stop, use, [this](const absl::Status& fault) { NoteSkipped(fault); }});
  }

  Task<> WriteLastFiles() {
    co_await Count();
    co_await destination_.Open({.use = [this](Destination::Send send) -> Task<> {
      while (held_.rows > 0) co_await SendNext(send, held_.last_group);
    }});
  }

  bool IsDue() const {
    return held_.rows > 0 && (every_ms() == 0 || held_.bytes >= batch_bytes() ||
                              stream_.Now() >= PeriodEnd(held_.first_time));
  }

  Task<> SendHeld(const Destination::Send& send, std::stop_token stop) {
    const uint64_t last_group = held_.last_group;
    if (!co_await context_.AwaitPublished(stop)) co_return;
    while (cursor_.done < last_group && IsDue() && !stop.stop_requested())
      co_await SendNext(send, last_group);
  }

  Task<> SendNext(const Destination::Send& send, uint64_t last_group) {
    if (!in_hand_) in_hand_ = co_await Read(last_group);
    co_await send(in_hand_->outgoing);
    SinkCursor moved = cursor_;
    moved.done = in_hand_->extent.last_group;
    const double next_time = co_await context_.journal().Write([&](Database& database) {
      moved.Save(database);
      return stream_.log().TimeAfter(database, moved.done);
    });
    cursor_ = moved;
    held_.rows -= in_hand_->extent.rows;
    held_.bytes -= in_hand_->extent.bytes;
    held_.first_time = next_time;
    in_hand_.reset();
    NoteSuccess();
  }

  // A file is read in several turns, between which the journal's thread can commit.
  Task<InHand> Read(uint64_t last_group) {
    const StreamSpecPtr spec = stream_.spec();
    InHand read{{spec->schema(), RecordBatch(spec->schema().types()), cursor_.series},
                {cursor_.done}};
    auto& [outgoing, extent] = read;
    const auto read_some = [&](Database& database) {
      for (const uint64_t before = extent.bytes; extent.bytes < before + kRowGroupBytes;) {
        if (extent.last_group >= last_group || extent.bytes >= batch_bytes()) return false;
        if (extent.rows > 0 && stream_.log().TimeAfter(database, extent.last_group) >=
                                   PeriodEnd(outgoing.arrival_time))
          return false;
        const StreamLog::RowGroup group =
            stream_.log().ReadAfter(database, extent.last_group, outgoing.schema, extent.bytes);
        if (extent.rows == 0)
          std::tie(outgoing.first_row, outgoing.arrival_time) =
              std::pair(group.first_row, group.arrival_time);
        outgoing.rows.Append(spec->keys.merges ? WithoutMarks(group.rows) : group.rows);
        extent.last_group = group.seq;
        extent.rows += group.rows.rows();
        if (every_ms() == 0 && extent.rows >= kRowGroupRows) return false;
      }
      return true;
    };
    while (co_await context_.journal().Read(read_some)) {
    }
    co_return read;
  }

  // It goes on beside the sending, which may be stuck.
  Task<> KeepCounting(std::stop_token stop) {
    uint64_t commits = UINT64_MAX;
    double next_save_ms = 0;
    do {
      if (SteadyClockMs() >= next_save_ms) {
        Pacer pacer;
        pacer.Begin();
        (co_await Settled(stream_.SaveDerivedRows())).IgnoreError();
        pacer.End();
        next_save_ms = SteadyClockMs() + std::max(kSecondMs, pacer.wait_ms());
      }
      const uint64_t now = context_.journal().commits();
      if (now != commits && (co_await Settled(Count())).ok()) commits = now;
    } while (co_await Elapse(kPublishMs, stop));
  }

  Task<> Count() {
    const StreamLog::Extent more =
        co_await context_.journal().Read([this, after = held_.last_group](Database& database) {
          return stream_.log().Measure(database, after);
        });
    if (more.rows == 0) co_return;
    held_ = {more.last_group, held_.rows + more.rows, held_.bytes + more.bytes,
             std::min(held_.first_time, more.first_time)};
    Show();
  }

  void NoteSuccess() {
    is_online_ = true;
    failure_ = absl::OkStatus();
    Show();
  }

  void NoteFailure(const absl::Status& fault) {
    is_online_ = false;
    if (std::exchange(failure_, fault) != fault)
      Log(absl::StrCat("stream ", Quoted(stream_.config().name), ": ", NoteError(fault).message()));
    Show();
  }

  void NoteSkipped(const absl::Status& fault) {
    const absl::Status error = NoteError(fault);
    if (skipped_++ == 0)
      Log(absl::StrCat("stream ", Quoted(stream_.config().name), ": ", error.message()));
  }

  absl::Status NoteError(const absl::Status& fault) {
    absl::Status error = Within("the sink " + destination_.traits().name, fault);
    stream_.Note([error](StreamState& state) { state.NoteError(error); });
    return error;
  }

  absl::Status Hold() const {
    const StreamConfig& config = stream_.config();
    if (held_.bytes < config.sink_bytes) return absl::OkStatus();
    return WithDetails(LimitExceeded("sink ", index_ + 1, " of the stream ", Quoted(config.name),
                                     " has yet to take its sinkBytes of ", config.sink_bytes,
                                     ", so input waits; bring it back, or raise sinkBytes"),
                       Json::Object({{"memoryFull", true}}));
  }

  const char* StateName() const {
    if (is_online_) return "online";
    return failure_.ok() ? "connecting" : "offline";
  }

  void Show() {
    const absl::Status hold = Hold();
    if (!std::exchange(holds_input_, !hold.ok()) && holds_input_) Log(hold.message());
    stream_.holds().Set(this, hold);
    const Json json = Json::Object({{"sink", destination_.traits().name},
                                    {"state", StateName()},
                                    {"error", failure_.ok() ? Json() : FailureToJson(failure_)},
                                    {"heldRows", held_.rows},
                                    {"heldBytes", held_.bytes},
                                    {"skipped", skipped_}});
    stream_.Note([index = index_, json](StreamState& state) { state.NoteSink(index, json); });
  }

  ServerContext& context_;
  ServedStream& stream_;
  const size_t index_;
  const Destination& destination_;
  SinkCursor cursor_;
  StreamLog::Extent held_;  // After the cursor, as far as it has been counted.
  std::optional<InHand> in_hand_;
  bool is_online_ = false;
  bool holds_input_ = false;
  absl::Status failure_;
  uint64_t skipped_ = 0;
};

}  // namespace

Task<> StartSinks(ServerContext& context, ServedStream& stream) {
  const StreamConfig& config = stream.config();
  std::vector<KeyHolder> holders;
  holders.reserve(config.sinks.size());
  for (const DestinationPtr& sink : config.sinks)
    holders.push_back({sink->traits().identity, sink->traits().name});
  const std::vector<std::string> identities =
      co_await AssignPositionKeys(context.journal(), SinksOf(config.name), std::move(holders));
  std::vector<SinkCursor> cursors = co_await context.journal().Write([&](Database& database) {
    return OpenSinkCursors(database, SinksOf(config.name), identities,
                           stream.log().CountGroups(database));
  });
  for (size_t index = 0; index < cursors.size(); ++index) {
    Loop& loop = context.NextInputLoop();
    const auto runner =
        std::make_shared<SinkRunner>(context, stream, index, std::move(cursors[index]));
    context.StartJob(
        loop, [runner, &loop](std::stop_token stop) { return runner->Run(loop, std::move(stop)); });
  }
}

}  // namespace millrace
