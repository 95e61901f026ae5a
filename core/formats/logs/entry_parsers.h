// The logs whose records end with a message, which indented lines go on with.

#pragma once

#include <memory>

#include "core/formats/logs/record_parser.h"

namespace millrace {

inline constexpr std::string_view kSyslogFields[] = {"time",     "host",     "app",    "pid",
                                                     "facility", "severity", "message"};
inline constexpr std::string_view kTextFields[] = {"time", "level", "message"};

// For RFC 3164 and RFC 5424, and for the files that rsyslog and journalctl write.
std::unique_ptr<RecordParser> CreateSyslogParser(const DecodeSpec& spec);

// Every line fits.
std::unique_ptr<RecordParser> CreateTextParser(const DecodeSpec& spec);

// Whether it is one such as INFO or Warning.
bool IsLevel(std::string_view word);

// `message` ends the first line of an entry, and `next` is the start of the following one. Gives
// the message with any lines between them, and without white space at its end.
std::string_view WithContinuations(std::string_view message, const char* next);

}  // namespace millrace
