#include "core/runtime/dispatcher.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "core/runtime/memory_budget.h"

namespace millrace::runtime {

Dispatcher::Dispatcher(const StreamSpec& spec, uint32_t workers, uint64_t memory_bytes)
    : framer_(spec.decode, /*resumes=*/false, Splitter::Origin::kPushes),
      memory_bytes_(memory_bytes),
      max_morsel_bytes_(MaxMorselBytes(spec.schema().size(), memory_bytes)),
      loads_(workers),
      last_worker_(workers - 1) {}

void Dispatcher::SetColumns(size_t columns) {
  max_morsel_bytes_ = MaxMorselBytes(columns, memory_bytes_);
}

// Morsels grow with the work in hand.
std::span<char> Dispatcher::Room() {
  if (gathered_ == 0) {
    const size_t steps = std::max<size_t>(1, std::ranges::min(loads_) / kDecodeBytes);
    morsel_bytes_ = std::min(steps * kDecodeBytes, max_morsel_bytes_);
  }
  return std::span(framer_.Reserve(morsel_bytes_), morsel_bytes_).subspan(gathered_);
}

void Dispatcher::Gather(size_t count) {
  gathered_ += count;
  counters_[Counter::kBytesIn] += count;
}

bool Dispatcher::IsDue() const {
  const bool is_wanted = gathered_ >= kDecodeBytes / 4 && std::ranges::min(loads_) <= kDecodeBytes;
  return gathered_ > 0 && (sent_.empty() || is_wanted || gathered_ == morsel_bytes_);
}

absl::Status Dispatcher::Frame(Splitter::Edge edge, uint32_t worker, Payload& payload) {
  constexpr size_t kCopiedBytes = kDecodeBytes / 8;  // Fewer are not worth a whole buffer.
  const size_t count = std::exchange(gathered_, 0);
  framer_.Reserve(count);
  absl::Status status = framer_.Split(count, edge, payload.morsels);
  counters_[Counter::kDroppedBytes] += framer_.TakeDroppedBytes();
  if (payload.morsels.empty()) return status;

  DictionaryRelay::SharedBuffers buffers = relay_.Route(worker, payload.morsels);
  if (count < kCopiedBytes) {
    payload.CopyBytes();
    return status;
  }
  const auto is_free = [](const auto& buffer) { return buffer.use_count() == 1; };
  auto buffer = std::ranges::find_if(buffers_, is_free);
  if (buffer == buffers_.end()) buffer = buffers_.insert(buffer, std::make_shared<PaddedBuffer>());
  framer_.HandOver(**buffer);
  buffers.push_back(*buffer);
  payload.owner = std::make_shared<DictionaryRelay::SharedBuffers>(std::move(buffers));
  return status;
}

uint32_t Dispatcher::ChooseWorker() const {
  uint32_t best = (last_worker_ + 1) % loads_.size();
  for (size_t turn = 2; turn <= loads_.size(); ++turn) {
    const uint32_t worker = (last_worker_ + turn) % loads_.size();
    if (loads_[worker] < loads_[best]) best = worker;
  }
  return best;
}

void Dispatcher::NoteSent(uint32_t worker, Work work) {
  uint64_t bytes = 0;
  for (const Morsel& morsel : work.payload.morsels) bytes += morsel.text.size();
  loads_[last_worker_ = worker] += bytes;
  const Id call = work.call;
  sent_[call] = {worker, std::move(work), bytes};
}

bool Dispatcher::NoteDone(Id call) {
  // Enough for a full backlog, with a margin for those that are half full.
  constexpr size_t kKeptBytes = 3 * kPauseBacklogBytes;
  const auto done = sent_.find(call);
  if (done == sent_.end()) return false;
  loads_[done->second.worker] -= done->second.bytes;
  sent_.erase(done);
  size_t bytes = 0;
  std::erase_if(buffers_,
                [&](const auto& buffer) { return (bytes += buffer->capacity()) > kKeptBytes; });
  return true;
}

// A morsel that has seen two workers die may be the cause. One that refers to dictionaries cannot
// be decoded without those that came before, but its rows are known.
std::vector<Work> Dispatcher::TakeBack(uint32_t worker, Counters& unstored) {
  relay_.Forget(worker);
  std::vector<Work> again;
  for (auto& [call, sent] : sent_) {
    if (sent.worker != worker) continue;
    if (std::exchange(sent.is_retry, true) || !relay_.empty()) {
      for (const Morsel& morsel : std::exchange(sent.work.payload, {}).morsels) {
        unstored[Counter::kRowsIn] += morsel.rows;
        unstored[Counter::kLostRows] += morsel.rows;
        if (morsel.rows == 0 && morsel.kind != Morsel::Kind::kDictionary)
          unstored[Counter::kDroppedBytes] += morsel.text.size();
      }
    }
    again.push_back(sent.work);
  }
  return again;
}

std::vector<uint64_t> Dispatcher::Outstanding() const {
  std::vector<uint64_t> numbers;
  numbers.reserve(sent_.size());
  for (const auto& [call, sent] : sent_) numbers.push_back(sent.work.number);
  return numbers;
}

uint64_t Dispatcher::sent_bytes() const {
  return std::accumulate(loads_.begin(), loads_.end(), uint64_t{0});
}

Counters Dispatcher::counters() const {
  Counters counters = counters_;
  counters[Counter::kUnparsedBytes] = gathered_ + framer_.waiting_bytes() + sent_bytes();
  return counters;
}

}  // namespace millrace::runtime
