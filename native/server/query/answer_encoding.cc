#include "native/server/query/answer_encoding.h"

#include <utility>

#include "core/formats/common/output/text_encoder.h"
#include "core/storage/packed_rows.h"

namespace millrace {
namespace {

void CheckAnswerSize(size_t bytes) {
  if (bytes > kMaxAnswerBytes)
    throw Failure(LimitExceeded("the result passes the limit of 64 MiB; add a filter or a limit"));
}

}  // namespace

Loop& LoopToWrite(ServerContext& context, const Result& result) {
  const bool is_small = result.frame.MemoryBytes() < 64 * kKiB;
  return is_small ? context.NextInputLoop() : context.answer_loop();
}

void AppendJsonArray(const Result& result, std::string& text) {
  const JsonRowWriter writer(result.schema, /*marks_floats=*/true);
  text += '[';
  for (size_t row = 0; row < result.frame.rows(); ++row) {
    if (row > 0) text += ',';
    writer.Append(result.frame, row, SIZE_MAX, text);
    CheckAnswerSize(text.size());
  }
  text += ']';
}

std::vector<std::string> AsJsonRows(const Result& result) {
  const JsonRowWriter writer(result.schema, /*marks_floats=*/true);
  std::vector<std::string> rows;
  for (size_t bytes = 0; rows.size() < result.frame.rows();) {
    const size_t row = rows.size();
    writer.Append(result.frame, row, SIZE_MAX, rows.emplace_back());
    CheckAnswerSize(bytes += rows.back().size());
  }
  return rows;
}

std::string AsPackedRows(const Result& result) {
  std::string packed = PackRows(result.frame);
  CheckAnswerSize(packed.size());
  return packed;
}

std::shared_ptr<void> CountUnsent(ServerContext& context, size_t bytes) {
  if (bytes <= kMaxPushBytes) return nullptr;
  std::atomic<uint64_t>& unsent = context.unsent_bytes();
  const uint64_t of_others = unsent.fetch_add(bytes);
  std::shared_ptr<void> counted(nullptr, [&unsent, bytes](void* /*nothing*/) { unsent -= bytes; });
  if (of_others > 2 * kMaxAnswerBytes)
    throw Failure(LimitExceeded("too many large results are on their way; try again"));
  return counted;
}

Push AsCountedPush(ServerContext& context, std::string answer) {
  std::shared_ptr<void> counted = CountUnsent(context, answer.size());
  const auto both = std::make_shared<std::pair<std::string, std::shared_ptr<void>>>(
      std::move(answer), std::move(counted));
  return {both, &both->first};
}

}  // namespace millrace
