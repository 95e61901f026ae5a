#include "core/base/options.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/strings/match.h"
#include "core/base/text/suggest.h"
#include "core/base/text/text.h"
#include "core/base/time/time_text.h"

namespace millrace {

Options::Options(const Json& object, std::string owner)
    : object_(object), owner_(std::move(owner)) {
  if (!object.is_object() && !object.is_null()) {
    status_ = BadOption("the options of ", owner_, " must be an object");
  }
}

const Json& Options::Any(std::string_view name) {
  if (std::ranges::count(known_, name) == 0) known_.emplace_back(name);
  return object_[name];
}

const Json& Options::Object(std::string_view name) {
  const Json& value = Any(name);
  if (!value.is_object() && !value.is_null()) Refuse(name, "an object");
  return value;
}

std::optional<bool> Options::Flag(std::string_view name) {
  const Json& value = Any(name);
  if (value.is_bool()) return value.is_true();
  if (!value.is_null()) Refuse(name, "true or false");
  return std::nullopt;
}

std::optional<std::string> Options::Text(std::string_view name) {
  const Json& value = Any(name);
  if (value.is_string()) return value.text();
  if (!value.is_null()) Refuse(name, "a string");
  return std::nullopt;
}

std::optional<uint64_t> Options::Count(std::string_view name, uint64_t least) {
  const Json& value = Any(name);
  if (value.is_number() && static_cast<double>(value.count()) == value.number() &&
      value.count() >= least) {
    return value.count();
  }
  if (!value.is_null()) Refuse(name, absl::StrCat("a whole number, ", least, " or more"));
  return std::nullopt;
}

std::optional<double> Options::Duration(std::string_view name, double least) {
  const Json& value = Any(name);
  if (value.is_null()) return std::nullopt;
  const double ms =
      value.is_number() ? value.number() : ParseDuration(value.text()).value_or(kMissing);
  if (ms >= least && ms <= 0x1p53 && ms == std::floor(ms)) return ms;
  Refuse(name, absl::StrCat("a duration: whole milliseconds, ", least,
                            " or more, or text such as '250ms', '10s', '5m', '1h' or '1d'"));
  return std::nullopt;
}

TimeZone Options::Zone(std::string_view name) {
  const absl::StatusOr<TimeZone> zone = TimeZone::Find(Text(name).value_or("UTC"));
  status_.Update(zone.status());
  return zone.value_or(TimeZone());
}

std::optional<size_t> Options::Choice(std::string_view name,
                                      std::span<const std::string_view> choices) {
  const Json& value = Any(name);
  if (value.is_null()) return std::nullopt;
  const auto found = std::ranges::find(choices, value.text());
  if (found != choices.end()) return found - choices.begin();
  const std::vector<std::string> names(choices.begin(), choices.end());
  Refuse(name, absl::StrCat("one of ", QuotedList(names)));
  return std::nullopt;
}

std::vector<std::string> Options::Texts(std::string_view name) {
  const Json& value = Any(name);
  if (value.is_null()) return {};
  if (value.is_string()) return {value.text()};
  if (!value.is_array() || !std::ranges::all_of(value.items(), &Json::is_string)) {
    Refuse(name, "a string or an array of strings");
    return {};
  }
  std::vector<std::string> texts;
  texts.reserve(value.items().size());
  for (const Json& item : value.items()) texts.push_back(item.text());
  return texts;
}

std::vector<NamedText> Options::NamedTexts(std::string_view name) {
  const Json& value = Any(name);
  if (value.is_null()) return {};
  if (!value.is_object() || !std::ranges::all_of(value.items(), &Json::is_string)) {
    Refuse(name, "an object that maps names to expressions");
    return {};
  }
  std::vector<NamedText> texts;
  texts.reserve(value.keys().size());
  for (size_t i = 0; i < value.keys().size(); ++i) {
    texts.push_back({value.keys()[i], value.items()[i].text()});
  }
  return texts;
}

void Options::Refuse(std::string_view name, std::string_view expected) {
  const Json& value = object_[name];
  const std::string given = value.Write();
  // An address can have a secret in any of its parts.
  const bool is_shown = !value.is_null() && !absl::StrContains(given, "://");
  status_.Update(BadOption(Quoted(name), " of ", owner_, " must be ", expected,
                           is_shown ? absl::StrCat(", not ", Excerpt(given, 60)) : ""));
}

absl::Status Options::Finish() const {
  for (const std::string& key : object_.keys()) {
    if (std::ranges::count(known_, key) == 0) {
      return BadOption(Quoted(key), " is not an option of ", owner_, Suggest(key, known_));
    }
  }
  return status_;
}

}  // namespace millrace
