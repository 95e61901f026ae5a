#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/json.h"
#include "core/base/status.h"
#include "core/base/time/time_zone.h"

namespace millrace {

// A name that the user gave to an expression.
struct NamedText {
  std::string name;
  std::string text;
};

// Reads an object of options. A getter gives nothing for an option that is
// absent or null, and also for a wrong one, which Finish() then reports. So a
// caller reads them all and checks once.
class Options {
 public:
  // `object` may be null, and must outlive this. `owner` is what it configures,
  // as in "a window".
  Options(const Json& object, std::string owner);

  const Json& Any(std::string_view name);
  const Json& Object(std::string_view name);
  std::optional<bool> Flag(std::string_view name);
  std::optional<std::string> Text(std::string_view name);
  std::optional<uint64_t> Count(std::string_view name, uint64_t least = 0);

  // Whole milliseconds.
  std::optional<double> Duration(std::string_view name, double least = 1);

  // By its IANA name. It is UTC if the option is absent.
  TimeZone Zone(std::string_view name);

  // The index of the choice made.
  std::optional<size_t> Choice(std::string_view name, std::span<const std::string_view> choices);

  // One string or an array of them.
  std::vector<std::string> Texts(std::string_view name);

  // An object whose values are strings.
  std::vector<NamedText> NamedTexts(std::string_view name);

  // Records that the option is wrong, unless another already was.
  void Refuse(std::string_view name, std::string_view expected);

  // Reports an option that no getter asked for, or else the first wrong one.
  absl::Status Finish() const;

 private:
  const Json& object_;
  std::string owner_;
  std::vector<std::string> known_;
  absl::Status status_;
};

}  // namespace millrace
