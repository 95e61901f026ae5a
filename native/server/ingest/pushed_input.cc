#include "native/server/ingest/pushed_input.h"

#include <utility>

#include "native/server/ingest/client_input.h"
#include "native/server/ingest/reader_state.h"

namespace millrace {

PushedInput::PushedInput(Plant& plant, ServedStream& stream, const std::string& id)
    : plant_(plant), stream_(stream), key_{"push " + stream.config().name, id} {}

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
  std::unique_ptr<Intake> intake = std::move(intake_);
  if (intake == nullptr || turn != next_turn_) {
    if (!co_await plant_.journal().Read(is_next)) co_return record["counts"];
    intake = stream_.MakeIntake(/*resumes=*/false);
    if (turn > 0 && !RestorePrimer(record["primer"], *intake)) {
      throw Failure(ConnectFailed(
          "the connection was lost in the middle of an input that cannot be taken up again, as "
          "binary and UTF-16 ones cannot; begin a new input"));
    }
  }

  Json primer;
  Delivery delivery = co_await plant_.NextInputLoop().Call([&] {
    DecodeInSteps(bytes, last ? Splitter::Edge::kEnd : Splitter::Edge::kPause, *intake);
    primer = SavePrimer(*intake);
    return intake->Take();
  });
  const auto write = [&](Database& database, const Account& account) {
    record = Json::Object(
        {{"turn", turn}, {"counts", CountsOf(account, stream_.schema())}, {"primer", primer}});
    RecordCommand(database, key_, record, /*finished=*/true, WallClockMs());
  };
  co_await stream_.Deliver(std::move(delivery), {is_next, write});
  intake_ = std::move(intake);
  next_turn_ = turn + 1;
  co_return record["counts"];
}

}  // namespace millrace
