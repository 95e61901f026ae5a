#include "core/runtime/worker/query_task.h"

#include <utility>

#include "core/formats/arrow/arrow_stream.h"

namespace millrace::runtime {
namespace {

absl::StatusOr<std::string> ToBytes(const Result& result, ResultForm form) {
  if (form == ResultForm::kArrow) return ToArrowStream(result.schema, result.frame);
  WireWriter out;
  result.frame.Save(out);
  return std::move(out).Take();
}

}  // namespace

void QueryTask::Start(const RunQuery& query, std::unique_ptr<QueryExecutor> executor,
                      std::optional<Snapshot> snapshot) {
  form_ = query.form;
  finisher_ = query.finisher;
  executor_ = std::move(executor);
  snapshot_ = std::move(snapshot);
  scanning() ? Step() : SendPartials();
}

void QueryTask::Step() {
  const absl::StatusOr<bool> finished =
      status_.ok() ? executor_->Scan(*snapshot_, max_bytes_) : true;
  status_.Update(finished.status());
  if (!finished.value_or(true)) return;
  snapshot_.reset();
  blocks_read_ = executor_->blocks_read();
  SendPartials();
}

void QueryTask::Cancel() { status_.Update(WithCode("CANCELLED", "the query was cancelled")); }

void QueryTask::SendPartials() {
  if (outbox_.workers == 1) return SendResult();
  const uint32_t parts = by_hash() ? outbox_.workers : 1;
  absl::StatusOr<std::vector<std::string>> partials =
      status_.ok() ? executor_->TakePartials(parts) : status_;
  status_ = partials.status();
  for (uint32_t part = 0; part < parts; ++part) {
    outbox_.Send(by_hash() ? part : finisher_, 0,
                 Partial{call_, stage_, status_, std::exchange(blocks_read_, 0),
                         status_.ok() ? std::move((*partials)[part]) : ""});
  }
  awaiting_ = true;
  done_ = !by_hash() && finisher_ != outbox_.from;
  MergeIfComplete();
}

void QueryTask::Receive(uint32_t from, Partial partial) {
  const uint32_t stage = partial.stage;
  received_[stage][from] = std::move(partial);
  MergeIfComplete();
}

void QueryTask::MergeIfComplete() {
  if (!awaiting_ || received_[stage_].size() < outbox_.workers) return;
  awaiting_ = false;
  std::vector<std::string> partials;
  uint64_t bytes = 0;
  for (auto& [worker, partial] : std::exchange(received_[stage_], {})) {
    status_.Update(partial.status);
    blocks_read_ += partial.blocks_read;
    bytes += partials.emplace_back(std::move(partial.bytes)).size();
  }
  if (bytes > max_bytes_ && max_bytes_ < kMaxPartialBytes)
    status_.Update(QueryTooLarge(max_bytes_));
  if (status_.ok()) status_ = executor_->Merge(std::exchange(partials, {}));
  if (!by_hash()) return SendResult();
  if (status_.ok()) status_ = executor_->FinishStage();
  ++stage_;
  SendPartials();
}

void QueryTask::SendResult() {
  done_ = true;
  Reply reply{.call = call_};
  std::string attachment;
  reply.status = [&]() -> absl::Status {
    MR_RETURN_IF_ERROR(status_);
    MR_ASSIGN_OR_RETURN(Result result, executor_->Finish());
    executor_.reset();
    reply.info = result.info;
    reply.info.blocks_read = blocks_read_;
    if (form_ == ResultForm::kRows) {
      reply.rows = std::move(result.frame);
    } else {
      MR_ASSIGN_OR_RETURN(attachment, ToBytes(result, form_));
    }
    return absl::OkStatus();
  }();
  outbox_.Send(kEngine, 0, std::move(reply), std::move(attachment));
}

}  // namespace millrace::runtime
