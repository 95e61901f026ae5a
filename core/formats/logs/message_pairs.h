#pragma once

#include <string>

#include "core/base/padded_buffer.h"
#include "core/base/text/json_scanner.h"
#include "core/formats/common/lines/logfmt.h"

namespace millrace {

// Finds the values inside messages, under keys such as message.user.id.
class MessagePairs {
 public:
  static constexpr std::string_view kField = "message";

  // Whether padded `message` starts as one that is all JSON or logfmt would.
  static bool MayBeStructured(std::string_view message);

  // Only the pairs of such a one are listed. Those of a sentence are visited all the same.
  void Visit(std::string_view message, LogPairVisitor visit);

 private:
  const char* VisitJson(const char* p, int depth, bool is_listed, LogPairVisitor visit);

  JsonScanner scanner_{/*single_line=*/false};
  PaddedBuffer json_;
  PaddedBuffer value_;
  std::string key_;
  std::string scratch_;
};

}  // namespace millrace
