#pragma once

#include <memory>

#include "core/formats/logs/record_parser.h"

namespace millrace {

inline constexpr std::string_view kAccessFields[] = {"client", "user",     "time",     "method",
                                                     "path",   "query",    "protocol", "status",
                                                     "bytes",  "referrer", "agent"};

// For the common and combined logs of web servers:
//
//   [host] client - user [time] "request" status bytes ["referrer" "agent"] [anything]
std::unique_ptr<RecordParser> CreateAccessParser(const DecodeSpec& spec);

}  // namespace millrace
