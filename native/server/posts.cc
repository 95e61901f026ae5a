#include "native/server/posts.h"

#include <utility>

#include "absl/crc/crc32c.h"
#include "core/base/text.h"
#include "native/server/primer.h"

namespace millrace {
namespace {

void DecodeInSteps(std::string_view text, Splitter::Edge edge, Intake& intake) {
  do {
    const std::string_view step = text.substr(0, intake.step_bytes());
    text.remove_prefix(step.size());
    Must(intake.Add(step, text.empty() ? edge : Splitter::Edge::kMore, WallClockMs()));
    if (intake.staged_bytes() > kMaxDecodedBodyBytes)
      throw Failure(
          LimitExceeded("its rows take more than the limit of 512 MiB; send it in parts"));
  } while (!text.empty());
}

}  // namespace

Json CountsOf(const Account& account, const Schema& schema) {
  Json counts = account.ToJson(schema).Without(
      {"evicted", "lostRows", "future", "batches", "unparsedBytes", "memoryBytes"});
  counts.Set("rows", account.counters[Counter::kRowsIn]);
  return counts;
}

Post::Post(Plant& plant, ServedStream& stream)
    : stream_(stream),
      loop_(plant.NextInputLoop()),
      intake_(stream.MakeIntake(/*resumes=*/false)) {}

Task<> Post::Add(std::string_view bytes) {
  staged_bytes_ = co_await loop_.Call([&] {
    checksum_ = static_cast<uint32_t>(absl::ExtendCrc32c(absl::crc32c_t{checksum_}, bytes));
    Take(bytes);
    return intake_->staged_bytes() + intake_->inlet().waiting_bytes();
  });
}

void Post::Take(std::string_view bytes) {
  if (first_bytes_) {
    if (first_bytes_->append(bytes).size() < kGzipMagic.size()) return;
    if (first_bytes_->starts_with(kGzipMagic)) inflater_.emplace();
    return Take(*std::exchange(first_bytes_, std::nullopt));
  }
  if (!inflater_) return Decode(bytes, Splitter::Edge::kMore);
  std::string room(kDecodeBytes, '\0');
  for (inflater_->Give(bytes); !inflater_->hungry();)
    Decode({room.data(), Must(inflater_->Inflate(room))}, Splitter::Edge::kMore);
}

void Post::Decode(std::string_view text, Splitter::Edge edge) {
  text_bytes_ += text.size();
  if (text_bytes_ > kMaxDecodedBodyBytes)
    throw Failure(LimitExceeded("it unpacks to more than the limit of 512 MiB; send it in parts"));
  DecodeInSteps(text, edge, *intake_);
}

Task<Json> Post::Finish(std::optional<std::string> key) {
  Delivery delivery = co_await loop_.Call([&] {
    if (inflater_) Must(inflater_->CheckEnd());
    Decode(first_bytes_.value_or(""), Splitter::Edge::kEnd);
    return intake_->Take();
  });
  if (!key) co_return CountsOf(co_await stream_.Deliver(std::move(delivery), {}), stream_.schema());

  const CommandKey command{"post " + stream_.config().name, *key};
  Json record;
  const auto wanted = [&](Database& database) {
    record = FindCommand(database, command);
    if (record.is_null() || record["body"].count() == checksum_) return record.is_null();
    throw Failure(absl::AlreadyExistsError(
        absl::StrCat("the Idempotency-Key ", Quoted(*key), " was used with another body")));
  };
  const auto write = [&](Database& database, const Account& account) {
    record = Json::Object({{"body", checksum_}, {"counts", CountsOf(account, stream_.schema())}});
    RecordCommand(database, command, record, /*finished=*/true, WallClockMs());
  };
  co_await stream_.Deliver(std::move(delivery), {wanted, write});
  co_return record["counts"];
}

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
