#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "native/base/unpacker.h"
#include "native/server/streams/stream.h"

namespace millrace {

// The body of a POST: one whole input, compressed or plain, which is stored entirely or not at all.
// It belongs to the front loop, and decodes on another.
class Post {
 public:
  Post(ServerContext& context, ServedStream& stream, std::optional<std::string> key);

  Task<> Add(std::string_view bytes);
  size_t staged_bytes() const { return staged_bytes_; }

  // Gives the counts. With a key that was used before, they are those of that time.
  Task<Json> Finish();

 private:
  void Decode(std::string_view text, Splitter::Edge edge);

  ServedStream& stream_;
  std::optional<std::string> key_;
  Loop& loop_;
  std::unique_ptr<IngestPipeline> pipeline_;
  Unpacker unpacker_;
  size_t text_bytes_ = 0;
  size_t staged_bytes_ = 0;
  uint32_t checksum_ = 0;  // Of the text, since gzip may pack the same differently each time.
};

}  // namespace millrace
