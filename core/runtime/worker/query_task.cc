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
  phase_ = snapshot_ ? Phase::kScanning : Phase::kSending;
  executor_bytes_ = executor_->MemoryBytes();
}

bool QueryTask::finishing() const {
  if (phase_ == Phase::kMerging) return received_.contains({stage_, merged_});
  return phase_ != Phase::kUnstarted && !done() && !scanning();
}

void QueryTask::Step(const QueryLimits& limits) {
  const bool is_part = phase_ == Phase::kScanning || phase_ == Phase::kSending || by_hash();
  const uint64_t max_bytes = is_part && outbox_.workers > 1 ? limits.of_part : limits.of_whole;
  executor_->SetLimit(max_bytes);
  switch (phase_) {
    case Phase::kScanning: Scan(); break;
    case Phase::kSending: SendPartials(); break;
    case Phase::kMerging: MergeNext(max_bytes); break;
    default: EndStage();
  }
  executor_bytes_ = done() ? 0 : executor_->MemoryBytes();
}

void QueryTask::Scan() {
  const absl::StatusOr<bool> finished = status_.ok() ? executor_->Scan(*snapshot_) : true;
  status_.Update(finished.status());
  if (!finished.value_or(true)) return;
  snapshot_.reset();
  blocks_read_ = executor_->blocks_read();
  phase_ = Phase::kSending;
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
  phase_ = by_hash() || finisher_ == outbox_.from ? Phase::kMerging : Phase::kDone;
}

// After a failure, only that a partial has come matters.
void QueryTask::Receive(uint32_t from, Partial partial) {
  if (!status_.ok()) partial.bytes = std::string();
  received_bytes_ += partial.bytes.size();
  const uint32_t stage = partial.stage;
  received_[{stage, from}] = std::move(partial);
}

// In the workers' order, which fixes how sums round.
void QueryTask::MergeNext(uint64_t max_bytes) {
  if (received_bytes_ > max_bytes) status_.Update(QueryTooLarge(max_bytes));
  const Partial partial = std::move(received_.extract({stage_, merged_}).mapped());
  received_bytes_ -= partial.bytes.size();
  status_.Update(partial.status);
  blocks_read_ += partial.blocks_read;
  if (status_.ok()) status_ = executor_->Merge({&partial.bytes, 1});
  merged_ = (merged_ + 1) % outbox_.workers;
  if (merged_ == 0) phase_ = Phase::kEnding;
}

void QueryTask::EndStage() {
  if (!by_hash()) return SendResult();
  if (status_.ok()) status_ = executor_->FinishStage();
  ++stage_;
  phase_ = Phase::kSending;
}

void QueryTask::SendResult() {
  phase_ = Phase::kDone;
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
