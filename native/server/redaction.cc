#include "native/server/redaction.h"

#include <algorithm>

namespace millrace {
namespace {

constexpr std::string_view kWithheld = "(not shown to the read token)";

template <typename Change>
Json Mapped(const Json& array, Change change) {
  Json changed = Json::Array();
  for (const Json& item : array.items()) changed.Push(change(item));
  return changed;
}

// Its message can have a path, an address or some input.
Json RedactedError(const Json& error) {
  if (error.is_null()) return error;
  const bool is_full = error["memoryFull"].is_true();
  return Json::Object(
      {{"code", error["code"]}, {"message", is_full ? "the stream is full" : kWithheld}});
}

Json RedactedSample(const Json& sample) {
  Json shown = sample;
  shown.Set("text", kWithheld);
  return shown;
}

// It goes on to an example of the input, or to the name of a field there.
Json RedactedWarning(const Json& warning) {
  const std::string& text = warning.text();
  return text.substr(0, std::min(text.find(", such as "), text.find(';')));
}

Json RedactedMember(std::string_view key, const Json& value) {
  // The keys of these are the user's own.
  if (key == "badValues" || key == "columns" || key == "windows") return value;
  if (key == "source" || key == "sink" || key == "server" || key == "path") return kWithheld;
  if (key == "error") return RedactedError(value);
  if (key == "errors") return Mapped(value, RedactedError);
  if (key == "samples") return Mapped(value, RedactedSample);
  return key == "warnings" ? Mapped(value, RedactedWarning) : Redacted(value);
}

}  // namespace

Json Redacted(const Json& json) {
  if (json.is_array()) return Mapped(json, Redacted);
  if (!json.is_object()) return json;
  Json shown = Json::Object();
  for (size_t i = 0; i < json.keys().size(); ++i)
    shown.Add(json.keys()[i], RedactedMember(json.keys()[i], json.items()[i]));
  return shown;
}

}  // namespace millrace
