// Input that a client sends: the body of a POST, and the chunks of a push.

#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "native/io/inflater.h"
#include "native/journal/records.h"
#include "native/server/stream.h"

namespace millrace {

// What a writer is told of its input.
Json CountsOf(const Account& account, const Schema& schema);

// One whole input, gzip or plain, which is stored entirely or not at all. It belongs to the front
// loop, and decodes on another.
class Post {
 public:
  Post(Plant& plant, ServedStream& stream);

  Task<> Add(std::string_view bytes);
  size_t staged_bytes() const { return staged_bytes_; }

  // Gives the counts. With a `key` that was used before, they are those of that time.
  Task<Json> Finish(std::optional<std::string> key);

 private:
  void Take(std::string_view bytes);
  void Decode(std::string_view text, Splitter::Edge edge);

  ServedStream& stream_;
  Loop& loop_;
  std::unique_ptr<Intake> intake_;
  std::optional<std::string> first_bytes_ = "";  // Until they show whether it is gzip.
  std::optional<Inflater> inflater_;
  size_t text_bytes_ = 0;
  size_t staged_bytes_ = 0;
  uint32_t checksum_ = 0;
};

// One input that comes in chunks, cut anywhere and numbered from 0. Each is recorded, with the
// primer of all so far, so that it can be sent again and the next can follow a restart. It
// belongs to the front loop, and takes one chunk at a time.
class PushedInput {
 public:
  PushedInput(Plant& plant, ServedStream& stream, const std::string& id);

  Task<Json> Add(uint64_t turn, std::string_view bytes, bool last);

 private:
  Plant& plant_;
  ServedStream& stream_;
  CommandKey key_;
  std::unique_ptr<Intake> intake_;  // As it stands before `next_turn_`, if that is known here.
  uint64_t next_turn_ = 0;
};

}  // namespace millrace
