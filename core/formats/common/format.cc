#include "core/formats/common/format.h"

#include <algorithm>

#include "core/formats/common/binary/alignment.h"
#include "core/formats/common/decode_spec.h"

namespace millrace {

std::vector<std::string> Format::Names(Filter filter) {
  std::vector<std::string> names;
  for (const Format* format : All()) {
    if (filter == nullptr || filter(*format)) names.emplace_back(format->name);
  }
  return names;
}

const Format* Format::Find(std::string_view name) {
  const auto found = std::ranges::find(All(), name, &Format::name);
  return found == All().end() ? nullptr : *found;
}

const Format* Format::Read(Options& options, Filter filter) {
  const std::vector<std::string> names = Names(filter);
  const std::optional<size_t> choice =
      options.Choice("format", std::vector<std::string_view>(names.begin(), names.end()));
  return choice ? Find(names[*choice]) : nullptr;
}

const Format* Format::DetectBinary(std::string_view start) {
  if (start.size() < kSectionAlignment) return nullptr;
  const Format* recognised = nullptr;
  for (const Format* format : All()) {
    if (!format->binary) continue;
    for (const std::string_view signature : format->signatures) {
      if (start.starts_with(signature)) return format;
    }
    if (recognised != nullptr || format->recognise == nullptr) continue;
    if (FormatOptions found; format->recognise(start, found) != Fit::kNone) recognised = format;
  }
  return recognised;
}

bool Format::Takes(std::string_view option) const {
  return std::ranges::find(options, option) != options.end();
}

std::string Format::Advice() const {
  return absl::StrCat("the input is ", description, "; set the format to '", name, "'");
}

}  // namespace millrace
