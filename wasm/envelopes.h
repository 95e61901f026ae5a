// What an Engine and a Worker have in common: messages in and out, as bytes.

#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <tuple>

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
    head_ = std::string();
    tail_ = {};
    if (waiting_.empty()) return std::nullopt;
    last_ = std::move(waiting_.front());
    waiting_.pop_front();
    std::tie(head_, tail_) = last_.message.ToParts();
    return static_cast<int32_t>(last_.to);
  }

  // The message's bytes are those of both.
  BytesView head() const { return {head_}; }
  BytesView tail() const { return {tail_}; }
  BytesView attachment() const { return {last_.attachment}; }

 private:
  std::deque<runtime::Envelope> waiting_;
  runtime::Envelope last_;
  std::string head_;
  std::string_view tail_;
};

}  // namespace millrace::wasm
