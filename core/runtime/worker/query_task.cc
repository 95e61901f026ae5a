#include "core/runtime/worker/query_task.h"

#include <utility>

#include "core/formats/common/output/encoder.h"
#include "core/vector/batch_bytes.h"

namespace millrace::runtime {
namespace {

absl::StatusOr<std::string> ToBytes(const Result& result, ResultForm form) {
  if (form == ResultForm::kSaved) return BatchToBytes(result.frame);
  return EncodeWhole(*Format::Find(kResultFormNames[static_cast<size_t>(form)]), result.schema,
                     result.frame);
}

}  // namespace

void QueryTask::Start(const RunQuery& query, std::unique_ptr<QueryExecutor> executor) {
  form_ = query.form;
  finisher_ = query.finisher;
  is_fed_ = query.is_fed;
  executor_ = std::move(executor);
  sharing_ = query.sharing;
  executor_->SetIsFinisher(is_finisher());
  if (gives_share()) executor_->SetIsPart();
  if (is_cancelled_) Cancel();
  phase_ = Phase::kRunning;
  is_long_ = query.plan != nullptr && query.window == 0;
  executor_bytes_ = executor_->MemoryBytes();
}

void QueryTask::StartAlone(const ViewRead& how, std::unique_ptr<QueryExecutor> executor) {
  is_alone_ = true;
  Start({.form = how.form, .finisher = outbox_.from, .sharing = how.sharing}, std::move(executor));
}

bool QueryTask::finishing() const {
  if (phase_ == Phase::kMerging) return received_.contains({exchange_, merged_});
  return phase_ == Phase::kRunning && !scanning();
}

void QueryTask::Step(const QueryLimits& limits) {
  const uint64_t max_bytes = has_whole_ || !has_peers() ? limits.of_whole : limits.of_part;
  executor_->SetLimit(max_bytes);
  phase_ == Phase::kRunning ? Run() : MergeNext(max_bytes);
  executor_bytes_ = done() ? 0 : executor_->MemoryBytes();
}

void QueryTask::Cancel() {
  is_cancelled_ = true;
  if (executor_ != nullptr) executor_->Fail(WithCode("CANCELLED", "the query was cancelled"));
}

void QueryTask::Run() {
  switch (executor_->Run()) {
    case QueryExecutor::Stop::kPause: is_long_ = true; break;
    case QueryExecutor::Stop::kExchange:
      if (sharing_ != nullptr && executor_->exchange() == Exchange::kToOne) ExchangeWithParts();
      has_peers() ? SendPartials() : EndExchange();
      break;
    case QueryExecutor::Stop::kEnd: SendResult(); break;
    case QueryExecutor::Stop::kRows:
      phase_ = Phase::kDone;
      outbox_.Send(kEngine, 0,
                   Reply{.call = call_,
                         .status = executor_->status(),
                         .awaited_table = executor_->awaited_table()});
  }
}

void QueryTask::SendPartials() {
  const Exchange exchange = executor_->exchange();
  const uint32_t parts = exchange == Exchange::kByHash ? outbox_.workers : 1;
  std::vector<std::string> partials =
      executor_->TakePartials(parts).value_or(std::vector<std::string>(parts));
  for (uint32_t worker = 0; worker < outbox_.workers; ++worker) {
    if (exchange == Exchange::kToOne && worker != finisher_) continue;
    std::string& bytes = partials[worker % parts];
    const bool is_needed_again = exchange == Exchange::kToAll && worker + 1 < outbox_.workers;
    outbox_.Send(worker, 0,
                 Partial{call_, exchange_, executor_->status(), executor_->blocks_read(),
                         is_needed_again ? bytes : std::move(bytes)});
  }
  has_whole_ = exchange == Exchange::kToOne && is_finisher();
  phase_ = Phase::kMerging;
  if (exchange == Exchange::kToOne && !is_finisher()) EndExchange();
}

// The run that merges has no rows of its own here.
void QueryTask::ExchangeWithParts() {
  std::vector<std::string> own = executor_->TakePartials(1).value_or(std::vector<std::string>(1));
  if (gives_share()) return share_.partials.push_back(std::move(own[0]));
  for (const Share& share : sharing_->shares) {
    if (part_exchanges_ >= share.partials.size())
      return executor_->Fail(BadInput("a partial result is damaged"));
    executor_->Merge({&share.partials[part_exchanges_], 1}).IgnoreError();
  }
  ++part_exchanges_;
}

// After a failure, only that a partial has come matters.
void QueryTask::Receive(uint32_t from, Partial partial) {
  if (executor_ != nullptr && !executor_->status().ok()) partial.bytes = std::string();
  received_bytes_ += partial.bytes.size();
  const uint32_t exchange = partial.exchange;
  received_[{exchange, from}] = std::move(partial);
}

// In the workers' order, which fixes how sums round.
void QueryTask::MergeNext(uint64_t max_bytes) {
  if (received_bytes_ > max_bytes) executor_->Fail(QueryTooLarge(max_bytes));
  const Partial partial = std::move(received_.extract({exchange_, merged_}).mapped());
  received_bytes_ -= partial.bytes.size();
  if (merged_ == 0) blocks_read_ = 0;
  if (merged_ != outbox_.from) blocks_read_ += partial.blocks_read;
  executor_->Fail(partial.status);
  executor_->Merge({&partial.bytes, 1}).IgnoreError();
  merged_ = (merged_ + 1) % outbox_.workers;
  if (merged_ == 0) EndExchange();
}

void QueryTask::EndExchange() {
  executor_->EndExchange();
  ++exchange_;
  is_long_ = false;
  phase_ = Phase::kRunning;
}

void QueryTask::SendResult() {
  phase_ = Phase::kDone;
  Reply reply{.call = call_};
  std::string attachment;
  reply.status = [&]() -> absl::Status {
    const uint64_t blocks_read = blocks_read_ + executor_->blocks_read();
    MR_ASSIGN_OR_RETURN(Result result, std::exchange(executor_, nullptr)->Finish());
    if (!is_finisher()) return absl::OkStatus();
    reply.info = result.info;
    reply.info.blocks_read = blocks_read;
    if (is_alone_) reply.schema = result.schema;
    if (gives_share()) reply.share = std::move(share_);
    if (form_ == ResultForm::kRows) {
      reply.rows = std::move(result.frame);
    } else if (form_ == ResultForm::kSnapshot) {
      outbox_.Send(outbox_.from, 0, KeepResult{call_, std::move(result.frame)});
    } else {
      MR_ASSIGN_OR_RETURN(attachment, ToBytes(result, form_));
    }
    return absl::OkStatus();
  }();
  if (is_finisher() || is_fed_) outbox_.Send(kEngine, 0, std::move(reply), std::move(attachment));
}

}  // namespace millrace::runtime
