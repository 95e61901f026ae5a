#include "native/server/ingest/post.h"

#include <utility>

#include "absl/crc/crc32c.h"
#include "core/base/text/text.h"
#include "native/journal/records.h"
#include "native/server/ingest/client_input.h"

namespace millrace {

Post::Post(ServerContext& context, ServedStream& stream, std::optional<std::string> key)
    : stream_(stream),
      key_(std::move(key)),
      loop_(context.NextInputLoop()),
      pipeline_(stream.MakePipeline(/*resumes=*/false, Splitter::Origin::kFile)) {}

Task<> Post::Add(std::string_view bytes) {
  staged_bytes_ = co_await loop_.Call([&] {
    unpacker_.Give(bytes);
    for (std::string_view text; !(text = Must(unpacker_.Next())).empty();)
      Decode(text, Splitter::Edge::kMore);
    return pipeline_->staged_bytes() + pipeline_->framer().waiting_bytes();
  });
}

void Post::Decode(std::string_view text, Splitter::Edge edge) {
  if (key_) checksum_ = static_cast<uint32_t>(absl::ExtendCrc32c(absl::crc32c_t{checksum_}, text));
  text_bytes_ += text.size();
  if (text_bytes_ > kMaxDecodedBodyBytes)
    throw Failure(LimitExceeded("it unpacks to more than the limit of 512 MiB; send it in parts"));
  DecodeInSteps(text, edge, *pipeline_);
}

Task<Json> Post::Finish() {
  WriteBatch batch = co_await loop_.Call([&] {
    Decode(Must(unpacker_.Finish()), Splitter::Edge::kEnd);
    return pipeline_->Take();
  });
  if (!key_)
    co_return CountsOf(co_await stream_.Deliver(std::move(batch), {}), stream_.spec()->schema());

  const CommandKey command{"post " + stream_.config().name, *key_};
  Json record;
  const auto wanted = [&](Database& database) {
    record = FindCommand(database, command);
    if (record.is_null() || record["body"].count() == checksum_) return record.is_null();
    throw Failure(absl::AlreadyExistsError(
        absl::StrCat("the Idempotency-Key ", Quoted(*key_), " was used with another body")));
  };
  const auto write = [&](Database& database, const StreamMetrics& metrics) {
    record = Json::Object(
        {{"body", checksum_}, {"counts", CountsOf(metrics, stream_.spec()->schema())}});
    RecordCommand(database, command, record, /*finished=*/true, WallClockMs());
  };
  co_await stream_.Deliver(std::move(batch), {wanted, write});
  co_return record["counts"];
}

}  // namespace millrace
