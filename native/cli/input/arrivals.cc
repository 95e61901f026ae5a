#include "native/cli/input/arrivals.h"

#include <utility>

namespace millrace {

// Small messages gather into one while the decoders are busy.
Arrival& Arrivals::Gathering(const Sender& sender, Channel::Framing framing, size_t more_bytes) {
  if (queue_.empty() || queue_.back().sender != sender ||
      queue_.back().edge != Splitter::Edge::kMore ||
      queue_.back().bytes.size() + more_bytes > kDecodeBytes) {
    queue_.push_back({sender, framing});
    changed_.notify_all();
  }
  return queue_.back();
}

void Arrivals::Add(const Sender& sender, const BrokerMessage& message) {
  const auto& [body, subject, key, time] = message;
  const std::scoped_lock lock(mutex_);
  if (closed_) return;
  const size_t size = body.size() + subject.size() + key.size();
  Arrival& last = Gathering(sender, Channel::Framing::kMessages, size);
  absl::StrAppend(&last.bytes, body, subject, key);
  last.messages.push_back({body.size(), subject.size(), key.size(), time});
  queued_bytes_ += size;
  bytes_added_ += body.size();
}

void Arrivals::Add(const Sender& sender, Channel::Framing framing, std::string_view bytes) {
  const std::scoped_lock lock(mutex_);
  if (closed_) return;
  Arrival& last = Gathering(sender, framing, bytes.size());
  last.bytes += bytes;
  if (framing == Channel::Framing::kMessages) {
    last.bytes += '\n';
    last.ends.push_back(static_cast<uint32_t>(last.bytes.size()));
    ++queued_bytes_;
  }
  queued_bytes_ += bytes.size();
  bytes_added_ += bytes.size();
}

void Arrivals::Add(Arrival arrival) {
  const std::scoped_lock lock(mutex_);
  if (closed_) return;
  queued_bytes_ += arrival.bytes.size();
  bytes_added_ += arrival.bytes.size();
  queue_.push_back(std::move(arrival));
  changed_.notify_all();
}

bool Arrivals::full() {
  const std::scoped_lock lock(mutex_);
  return !closed_ && queued_bytes_ > kPauseBacklogBytes;
}

void Arrivals::Close() {
  const std::scoped_lock lock(mutex_);
  closed_ = true;
  changed_.notify_all();
}

bool Arrivals::closed() {
  const std::scoped_lock lock(mutex_);
  return closed_;
}

bool Arrivals::Ready(std::chrono::milliseconds patience) {
  std::unique_lock lock(mutex_);
  return changed_.wait_for(lock, patience, [this] { return closed_ || !queue_.empty(); });
}

std::optional<Arrival> Arrivals::Take() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [this] { return closed_ || !queue_.empty(); });
  if (queue_.empty()) return std::nullopt;
  Arrival oldest = std::move(queue_.front());
  queue_.pop_front();
  queued_bytes_ -= oldest.bytes.size();
  return oldest;
}

uint64_t Arrivals::bytes_added() {
  const std::scoped_lock lock(mutex_);
  return bytes_added_;
}

}  // namespace millrace
