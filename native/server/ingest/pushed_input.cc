#include "native/server/ingest/pushed_input.h"

#include <utility>

#include "native/server/ingest/client_input.h"
#include "native/server/ingest/reader_state.h"

namespace millrace {

PushedInput::PushedInput(ServerContext& context, ServedStream& stream, const std::string& id)
    : context_(context), stream_(stream), key_{"push " + stream.config().name, id} {}

// Its record is {turn, counts, primer}, of the last chunk stored.
Task<Json> PushedInput::Add(uint64_t turn, std::string_view bytes, bool last) {
  Json record;
  const auto is_next = [&](Database& database) {
    record = FindCommand(database, key_);
    const uint64_t next = record.is_null() ? 0 : record["turn"].count() + 1;
    if (turn == next || turn + 1 == next) return turn == next;
    throw Failure(BadInput("chunk ", turn, " of this input is out of turn, as the next is ", next,
                           "; an input is forgotten after a day without a chunk"));
  };
  std::unique_ptr<IngestPipeline> pipeline = std::move(pipeline_);
  if (pipeline == nullptr || turn != next_turn_) {
    if (!co_await context_.journal().Read(is_next)) co_return record["counts"];
    pipeline = stream_.MakePipeline(/*resumes=*/false, Splitter::Origin::kPushes);
    if (turn > 0 && !RestoreReaderState(record["primer"], *pipeline)) {
      throw Failure(ConnectFailed(
          "the connection was lost in the middle of an input that cannot be taken up again, as "
          "binary and UTF-16 ones cannot; begin a new input"));
    }
  }

  Json reader_state;
  WriteBatch batch = co_await context_.NextInputLoop().Call([&] {
    DecodeInSteps(bytes, last ? Splitter::Edge::kEnd : Splitter::Edge::kPause, *pipeline);
    reader_state = SaveReaderState(*pipeline);
    return pipeline->Take();
  });
  const auto write = [&](Database& database, const StreamMetrics& metrics) {
    record = Json::Object({{"turn", turn},
                           {"counts", CountsOf(metrics, stream_.spec()->schema())},
                           {"primer", reader_state}});
    RecordCommand(database, key_, record, /*finished=*/true, WallClockMs());
  };
  co_await stream_.Deliver(std::move(batch), {is_next, write});
  pipeline_ = std::move(pipeline);
  next_turn_ = turn + 1;
  co_return record["counts"];
}

}  // namespace millrace
