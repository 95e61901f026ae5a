#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "native/journal/records.h"
#include "native/server/streams/stream.h"

namespace millrace {

// One input that comes in chunks, cut anywhere and numbered from 0. Each is recorded, with the
// reader state of all so far, so that it can be sent again and the next can follow a restart. It
// belongs to the front loop, and takes one chunk at a time.
class PushedInput {
 public:
  PushedInput(ServerContext& context, ServedStream& stream, const std::string& id);

  Task<Json> Add(uint64_t turn, std::string_view bytes, bool last);

 private:
  ServerContext& context_;
  ServedStream& stream_;
  CommandKey key_;
  std::unique_ptr<IngestPipeline>
      pipeline_;  // As it stands before `next_turn_`, if that is known here.
  uint64_t next_turn_ = 0;
};

}  // namespace millrace
