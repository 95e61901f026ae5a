// What an Engine and a Worker have in common: messages in and out, as bytes.

#pragma once

#include <deque>
#include <memory>
#include <optional>

#include "core/runtime/messages.h"
#include "wasm/bridge.h"

namespace millrace::wasm {

// Indexed by Splitter::Edge.
inline constexpr std::string_view kEdgeNames[] = {"more", "pause", "message", "end", "cut"};

template <>
struct Conversion<Splitter::Edge> : NamedEnum<Splitter::Edge, kEdgeNames> {};

inline runtime::Id ToId(double id) { return static_cast<runtime::Id>(id); }

inline absl::StatusOr<runtime::Message> ReadMessage(Input bytes) {
  return runtime::Message::FromBytes(std::make_shared<PaddedBuffer>(std::move(bytes.buffer)));
}

// Gives envelopes one at a time, and keeps the last so that it can be read in place.
class EnvelopeQueue {
 public:
  // Adds `more`, and gives the receiver of the next: a worker's index, or -1 for the engine.
  std::optional<double> Next(std::vector<runtime::Envelope> more) {
    std::ranges::move(more, std::back_inserter(waiting_));
    last_ = {};
    parts_.clear();
    storage_.clear();
    if (waiting_.empty()) return std::nullopt;
    last_ = std::move(waiting_.front());
    waiting_.pop_front();
    for (const std::string_view part : last_.message.ToParts(storage_)) parts_.push_back({part});
    return static_cast<int32_t>(last_.to);
  }

  const std::vector<BytesView>& parts() const { return parts_; }
  BytesView attachment() const { return {last_.attachment}; }

 private:
  std::deque<runtime::Envelope> waiting_;
  runtime::Envelope last_;
  std::deque<std::string> storage_;
  std::vector<BytesView> parts_;
};

}  // namespace millrace::wasm
