#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <deque>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/formats/common/provenance.h"
#include "core/formats/common/splitter.h"
#include "native/net/channel.h"

namespace millrace {

// Where bytes come from: a source, or one of the senders to a source that listens.
struct Sender {
  friend auto operator<=>(const Sender&, const Sender&) = default;

  size_t source = 0;
  uint64_t number = 0;
};

// A BrokerMessage, whose texts follow one another in its arrival's bytes.
struct ArrivedMessage {
  size_t body_bytes = 0;
  size_t subject_bytes = 0;
  size_t key_bytes = 0;
  double time = kMissing;
};

struct Arrival {
  Sender sender;
  Channel::Framing framing = Channel::Framing::kBytes;
  std::string bytes;
  std::vector<uint32_t> ends;  // Of messages, each with a line feed added.

  // With kEnd or kCut, what this sender gives next is another input.
  Splitter::Edge edge = Splitter::Edge::kMore;

  absl::Status failure;           // It ends the run.
  std::optional<InputFile> file;  // That of this sender's bytes from here on.
  std::vector<ArrivedMessage> messages;
};

// What live sources have read and nobody has split yet. Any thread may use it.
class Arrivals {
 public:
  void Add(const Sender& sender, Channel::Framing framing, std::string_view bytes);
  void Add(Arrival arrival);
  void Add(const Sender& sender, const BrokerMessage& message);

  // Sources stop reading while it is.
  bool full();

  // Nothing more is added.
  void Close();
  bool closed();

  // Whether Take() would return within `patience`.
  bool Ready(std::chrono::milliseconds patience);

  // Waits for the oldest, and gives nothing once it is closed and empty.
  std::optional<Arrival> Take();

  uint64_t bytes_added();

 private:
  Arrival& Gathering(const Sender& sender, Channel::Framing framing, size_t more_bytes);

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Arrival> queue_;
  size_t queued_bytes_ = 0;
  uint64_t bytes_added_ = 0;
  bool closed_ = false;
};

}  // namespace millrace
