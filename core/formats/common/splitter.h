#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "core/base/padded_buffer.h"
#include "core/formats/common/decode_spec.h"
#include "core/formats/common/morsel.h"

namespace millrace {

// Cuts one input, which arrives cut anywhere, into morsels of whole records.
//
// Where the input was cut changes where morsels end, but not the rows they give.
class Splitter {
 public:
  // What follows the bytes given so far.
  enum class Edge : uint8_t {
    kMore,     // More, and soon: whole records may be held back to settle a doubt.
    kPause,    // More, but every whole record is wanted now.
    kMessage,  // More, and a record ends here. Only SplitMessages() makes these.
    kEnd,      // Nothing. A last line needs no line end.
    kCut,      // Nothing, because the source was lost. A part record is bad.
  };

  // What an input is, where that decides between refusing all of it and passing over a line.
  enum class Origin : uint8_t {
    kFeed,    // It goes on without end, so no line may stop it.
    kPushes,  // It may be either, and shows that it was a file by ending.
    kFile,
  };

  // `spec` must outlive the splitter.
  static std::unique_ptr<Splitter> Create(const DecodeSpec& spec, Origin origin = Origin::kFeed) {
    std::unique_ptr<Splitter> splitter = spec.format->create_splitter(spec);
    splitter->origin_ = origin;
    splitter->encoding_ = &spec.encoding;
    return splitter;
  }

  virtual ~Splitter() = default;

  // Room for the next `count` bytes. Ends the life of earlier morsels.
  virtual char* Reserve(size_t count);

  // Takes `count` bytes from that room and appends their morsels. An error means
  // that this input cannot be read past them. After an error, kEnd or kCut, the
  // splitter is spent.
  virtual absl::Status Split(size_t count, Edge edge, std::vector<Morsel>& morsels) = 0;

  // Likewise for messages that end at the given offsets into that room, each with
  // a line feed added as its last byte.
  virtual absl::Status SplitMessages(std::span<const uint32_t> ends,
                                     std::vector<Morsel>& morsels) = 0;

  // Says that no message follows, where no Split() will. Appends the morsels of any held back.
  virtual absl::Status EndMessages(std::vector<Morsel>& /*morsels*/) { return absl::OkStatus(); }

  // Trades buffers with `keeper`, so that the latest morsels live as long as it does.
  virtual void HandOver(PaddedBuffer& keeper);

  // Those that are in no morsel yet.
  virtual size_t waiting_bytes() const { return buffer_.size() - consumed_; }

  // Those that may have held records and were passed over, since the last call.
  uint64_t TakeDiscardedBytes() { return std::exchange(discarded_bytes_, 0); }

  // Makes this input a sequel to that of `earlier`, which has the same spec: a feed
  // that resumes need not repeat its header.
  virtual void Continue(const Splitter& /*earlier*/) {}

  // Whether a message starts with a header other than the one in force, and so is another input.
  virtual bool StartsAnew(std::string_view /*message*/) { return false; }

  // After a kPause: a short text that stands for all the input so far. A new splitter that is
  // given it through Resume() goes on as this one would. Not every input has one.
  virtual std::optional<std::string> ReaderState() const { return std::nullopt; }
  virtual absl::Status Resume(std::string_view /*reader_state*/) {
    return BadInput("a binary input cannot be taken up in its middle");
  }

  // In a text format, fills in Morsel::line, at the cost of a pass over the input.
  virtual void CountLines() {}

  // Makes a binary feed's end mark final, where otherwise another schema may follow. Arrow's never
  // is: it ends one stream of any number, and the last needs none.
  virtual void StopAtEndMark() {}
  virtual bool stopped() const { return false; }

  // Whether a binary feed that closed now would lack its end mark, or the rest of a frame.
  virtual bool is_unfinished() const { return false; }
  virtual bool is_binary() const { return false; }

 protected:
  Origin origin() const { return origin_; }
  std::string encoding() const { return encoding_ != nullptr ? *encoding_ : ""; }

  void CountDiscarded(size_t count) { discarded_bytes_ += count; }

  // Makes the bytes held here the room that `heir`, which has had none, has reserved.
  void PassBytesTo(Splitter& heir);

  PaddedBuffer buffer_;
  size_t consumed_ = 0;

 private:
  Origin origin_ = Origin::kFeed;
  const std::string* encoding_ = nullptr;
  uint64_t discarded_bytes_ = 0;
};

}  // namespace millrace
