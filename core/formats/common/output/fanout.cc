#include "core/formats/common/output/fanout.h"

#include <algorithm>
#include <utility>

namespace millrace {

Fanout::Delivery Fanout::Join(uint64_t receiver) {
  Delivery delivery = {receiver};
  Receiver& joined = receivers_[receiver];
  joined.encoder = make_encoder_();
  joined.encoder->Begin(delivery.messages);
  NoteUnsent(joined, delivery.messages, 0);
  return delivery;
}

void Fanout::Leave(uint64_t receiver) {
  const auto found = receivers_.find(receiver);
  if (found == receivers_.end()) return;
  for (const Load& load : found->second.unsent) {
    counts_.unsent -= load.rows;
    counts_.dropped += load.rows;
  }
  receivers_.erase(found);
}

void Fanout::Sent(uint64_t receiver) {
  const auto found = receivers_.find(receiver);
  if (found == receivers_.end() || found->second.unsent.empty()) return;
  const Load load = found->second.unsent.front();
  found->second.unsent.pop_front();
  found->second.unsent_bytes -= load.bytes;
  counts_.unsent -= load.rows;
  counts_.sent += load.rows;
}

Fanout::Delivery Fanout::End(uint64_t receiver) {
  Delivery delivery = {receiver};
  if (const auto found = receivers_.find(receiver); found != receivers_.end()) {
    found->second.encoder->End(delivery.messages);
    NoteUnsent(found->second, delivery.messages, 0);
  }
  return delivery;
}

absl::Status Fanout::Add(RecordBatch rows, size_t count) {
  MR_RETURN_IF_ERROR(checker_->Check(rows));
  if (count > 0) waiting_.push_back({.frame = std::move(rows), .end = count});
  counts_.waiting += count;
  return absl::OkStatus();
}

bool Fanout::HasRoom() const {
  return std::ranges::any_of(receivers_,
                             [](const auto& entry) { return !entry.second.backed_up(); });
}

std::optional<Fanout::Delivery> Fanout::Deal() {
  if (waiting_.empty() || !HasRoom()) return std::nullopt;
  auto next = receivers_.upper_bound(last_dealt_);
  while (next == receivers_.end() || next->second.backed_up())
    next = next == receivers_.end() ? receivers_.begin() : std::next(next);

  Delivery delivery = {last_dealt_ = next->first};
  Rows& rows = waiting_.front();
  const size_t count =
      next->second.encoder->WriteSome(rows.frame, rows.next, rows.end, delivery.messages);
  rows.next += count;
  if (rows.next == rows.end) waiting_.pop_front();
  counts_.waiting -= count;
  NoteUnsent(next->second, delivery.messages, count);
  return delivery;
}

void Fanout::NoteUnsent(Receiver& receiver, const Messages& messages, size_t rows) {
  // A tiny frame costs its host far more than its bytes.
  constexpr size_t kLeastCost = 512;
  Load load = {.rows = rows};
  for (const std::string& message : messages) load.bytes += std::max(message.size(), kLeastCost);
  receiver.unsent.push_back(load);
  receiver.unsent_bytes += load.bytes;
  counts_.unsent += rows;
}

}  // namespace millrace
