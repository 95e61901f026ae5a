#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/base/padded_buffer.h"
#include "core/decode/decode_spec.h"
#include "core/decode/encoding.h"
#include "core/decode/piece.h"

namespace millrace {

// Cuts one input, which arrives cut anywhere, into pieces of whole records. It
// reads no more of them than it must to find where they end.
//
// Where the input was cut changes where pieces end, but not the rows they give.
class Splitter {
 public:
  // What follows the bytes given so far.
  enum class Edge : uint8_t {
    kMore,     // More, and soon: whole records may be held back to settle a doubt.
    kPause,    // More, but every whole record is wanted now.
    kMessage,  // More, and a record ends here.
    kEnd,      // Nothing. A last line needs no line end.
    kCut,      // Nothing, because the source was lost. A part record is bad.
  };

  // `spec` must outlive the splitter.
  static std::unique_ptr<Splitter> Create(const DecodeSpec& spec);

  virtual ~Splitter() = default;

  // Room for the next `count` bytes. Ends the life of earlier pieces.
  char* Reserve(size_t count);

  // Takes `count` bytes from that room and appends their pieces. An error means
  // that this input cannot be read at all. After an error, kEnd or kCut, the
  // splitter is spent.
  absl::Status Split(size_t count, Edge edge, std::vector<Piece>& pieces);

  // Likewise for messages that end at the given offsets into that room, each with
  // a line feed as its last byte.
  absl::Status SplitMessages(std::span<const uint32_t> ends, std::vector<Piece>& pieces);

  // Trades buffers with `keeper`, so that the latest pieces live as long as it does.
  void HandOver(PaddedBuffer& keeper);

  // Those that are in no piece yet.
  size_t waiting_bytes() const { return buffer_.size() - consumed_; }

  // Those that were passed over after a bad record's start, since the last call.
  uint64_t TakeDiscardedBytes() { return std::exchange(discarded_bytes_, 0); }

  // Makes this input a sequel to that of `earlier`, which has the same spec: a feed
  // that resumes need not repeat its header.
  virtual void Continue(const Splitter& /*earlier*/) {}

  // Fills in Piece::line, at the cost of a pass over the input.
  void CountLines() { line_ = 1; }

 protected:
  static constexpr std::string_view kRecordTooLong = "a record is longer than the limit of 16 MiB";

  // Calls Emit() or Drop() for as much of waiting() as it can. Its first `seen`
  // bytes were there at the last call. With kMessage or kEnd, its last byte is a
  // line feed and all of it must go.
  virtual absl::Status Scan(size_t seen, Edge edge) = 0;

  // Called when waiting() is the start of a record that is too long, and is about
  // to be dropped. Scan() must then drop the rest of that record.
  virtual void AbandonRecord() = 0;

  // Whether a line feed always ends a record, so messages need no care.
  virtual bool splits_at_every_line() const { return false; }

  std::string_view waiting() const { return buffer_.view().substr(consumed_, limit_ - consumed_); }

  // Both remove the first `count` bytes of waiting().
  void Emit(Piece::Kind kind, size_t count, std::string note = "");
  void Drop(size_t count);

  // Notes that bytes which may have held records are being dropped.
  void CountDiscarded(size_t count) { discarded_bytes_ += count; }

 private:
  // Commits the bytes as UTF-8. Returns false while the encoding is unknown.
  absl::StatusOr<bool> Accept(size_t count, bool ended);
  absl::Status ScanUpTo(size_t end, Edge edge);

  PaddedBuffer buffer_;
  size_t consumed_ = 0;
  size_t limit_ = 0;  // How far Scan() has been shown.
  bool encoding_known_ = false;
  std::optional<Utf16Converter> utf16_;
  std::vector<Piece>* pieces_ = nullptr;
  uint64_t discarded_bytes_ = 0;
  uint64_t line_ = 0;
  bool counted_last_cr_ = false;
};

}  // namespace millrace
