#include "core/formats/logs/record_parser.h"

#include <algorithm>

namespace millrace {

std::optional<size_t> RecordParser::FindField(std::string_view name) const {
  const auto found = std::ranges::find(fields_, name, &LogField::name);
  return found == fields_.end() ? std::nullopt : std::optional<size_t>(found - fields_.begin());
}

size_t RecordParser::AddField(std::string_view name, std::optional<Type> type) {
  fields_.push_back({std::string(name), type});
  values_.emplace_back();
  wanted_.push_back(true);
  return fields_.size() - 1;
}

void RecordParser::BeginScratch(size_t record_bytes) {
  scratch_.Clear();
  scratch_.Reserve(record_bytes + kPaddingBytes);
}

}  // namespace millrace
