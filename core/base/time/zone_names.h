// The abbreviations of time zones. Names of places are not known, since their offsets change.

#pragma once

#include <optional>
#include <string_view>

namespace millrace {

// Minutes ahead of UTC, if `name` in any case stands for just one offset.
std::optional<int> OffsetOfZone(std::string_view name);

// Whether it stands for several, as IST does for India, Ireland and Israel.
bool IsAmbiguousZone(std::string_view name);

}  // namespace millrace
