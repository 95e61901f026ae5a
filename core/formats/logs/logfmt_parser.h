#pragma once

#include <memory>

#include "core/formats/logs/record_parser.h"

namespace millrace {

std::unique_ptr<RecordParser> CreateLogfmtParser(const DecodeSpec& spec);

}  // namespace millrace
