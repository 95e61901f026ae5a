#pragma once

#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "core/base/padded_buffer.h"
#include "core/formats/common/binary/frame_parser.h"
#include "core/formats/common/decoder.h"
#include "core/vector/column_writer.h"

namespace millrace {

// Reads a binary input with no columns declared: all that it can of each schema, as
// the types that they come in.
class FrameReader {
 public:
  enum class Event : uint8_t { kNothing, kSchema, kBatch, kEnd };
  static constexpr std::string_view kEventNames[] = {"nothing", "schema", "batch", "end"};

  // `format` must pass IsFramed(). If it is null, the first bytes decide.
  explicit FrameReader(const Format* format);
  ~FrameReader();

  // The input may be cut anywhere.
  void Append(std::string_view bytes);

  // Reads on to the next event. An error is final.
  absl::StatusOr<Event> Next();

  // Fails if the input cannot end here.
  absl::Status CheckEnd() const;

  // As of the last kSchema.
  const Schema& schema() const;
  std::vector<std::string> unreadable() const { return parser_->UnreadableNames(); }

  // The rows of the last kBatch.
  const RecordBatch& batch() const { return batch_; }

 private:
  struct Decoding;

  absl::Status BeginSchema();

  const Format* format_;
  std::unique_ptr<FrameParser> parser_;
  PaddedBuffer buffer_;
  size_t consumed_ = 0;
  size_t needed_ = kSectionAlignment;
  std::unique_ptr<Decoding> decoding_;
  RecordBatch batch_;
};

}  // namespace millrace
