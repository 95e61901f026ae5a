#include "core/formats/auto/format_detector.h"

#include <algorithm>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "core/base/padded_buffer.h"
#include "core/base/text/text.h"
#include "core/formats/auto/auto_format.h"
#include "core/formats/common/binary/alignment.h"
#include "core/formats/common/encoding.h"
#include "core/formats/json/json_format.h"
#include "core/formats/json/json_recognition.h"

namespace millrace {
namespace {

std::string SpellRows(const std::vector<PathSteps>& rows) {
  std::string path;
  for (const PathSteps& steps : rows) {
    for (const PathStep& step : steps) {
      const auto* key = std::get_if<std::string>(&step);
      path = key != nullptr ? AppendKey(path, *key)
                            : absl::StrCat(path, "[", *std::get_if<uint32_t>(&step), "]");
    }
    path += "[]";
  }
  return path;
}

// Its lines would pass for a table of one column.
bool IsMarkup(std::string_view text) {
  constexpr std::string_view kStarts[] = {"<!doctype ", "<html", "<?xml "};
  return std::ranges::any_of(kStarts, [&](std::string_view start) {
    return absl::StartsWithIgnoreCase(absl::StripLeadingAsciiWhitespace(text), start);
  });
}

}  // namespace

FormatDetector::FormatDetector(const DecodeSpec& spec)
    : given_{.encoding = spec.encoding,
             .skip_prefix = spec.skip_prefix,
             .header = spec.header,
             .delimiter = spec.delimiter,
             .quote = spec.quote,
             .decimal = spec.decimal} {
  if (!spec.rows.empty()) given_.rows = SpellRows(spec.rows);
  const Json options = given_.ToJson();
  for (const Format* format : Format::All()) {
    const auto takes = [&](const std::string& option) { return format->Takes(option); };
    if (format != &kAutoFormat && std::ranges::all_of(options.keys(), takes))
      candidates_.push_back(format);
  }
}

bool FormatDetector::Allows(const Format* format) const {
  return std::ranges::find(candidates_, format) != candidates_.end();
}

FormatDetector::Finding FormatDetector::Recognise(std::string_view text, Format::Fit least) const {
  Finding best;
  for (const Format* format : candidates_) {
    if (format->binary || format->recognise == nullptr) continue;
    FormatOptions found = given_;
    found.format = format;
    const Format::Fit fit = format->recognise(text, found);
    if (fit < least) continue;
    best = {format, found.skip_prefix};
    if (fit == Format::Fit::kClear) break;
    least = Format::Fit::kClear;
  }
  return best;
}

absl::StatusOr<FormatDetector::Finding> FormatDetector::Detect(std::string_view start,
                                                               Need need) const {
  if (candidates_.empty())
    return BadOption("no format takes all of ", QuotedList(given_.ToJson().keys()));
  const Finding first = {candidates_.front(), given_.skip_prefix};
  if (candidates_.size() == 1) return first;
  if (start.size() >= kFormatSearchBytes) need = Need::kAnswer;
  start = start.substr(0, kFormatSearchBytes);
  if (const Format* binary = Format::DetectBinary(start); Allows(binary)) return Finding{binary};

  const bool final = need >= Need::kGuess;
  absl::StatusOr<std::optional<std::string>> sample = StartAsUtf8(start, given_.encoding, final);
  // A binary format's signature may be shorter than what it takes to detect it.
  if (!final && (sample.ok() ? !*sample : start.size() < kSectionAlignment)) return Finding{};
  MR_RETURN_IF_ERROR(sample.status());
  PaddedBuffer text(sample->value_or(""));
  if (IsMarkup(text.view()))
    return Unsupported("the input is a web page or XML, and not rows of data");
  const size_t whole_lines = text.view().find_last_of("\r\n") + 1;
  const bool ends_line = text.view().ends_with('\n');
  text.Append("\n");

  if (!final) {
    const Format* json = SettleJsonFormat(text.view(), need == Need::kIfClear);
    if (Allows(json)) return Finding{json};
    if (need == Need::kIfCertain || whole_lines == 0) return Finding{};
    text.Truncate(whole_lines);
    const bool ends_in_cr = text.view().ends_with('\r');
    if (ends_in_cr) text.Append("\n");
    // Unless JSON is settled, its format may turn on the next line, or on what follows a lone CR.
    const Finding found = Recognise(text.view(), Format::Fit::kClear);
    const bool in_doubt =
        found.format == &kJsonFormat || (found.format == &kNdjsonFormat && ends_in_cr);
    return in_doubt ? Finding{} : found;
  }

  if (ends_line) text.Truncate(text.size() - 1);
  if (const Finding found = Recognise(text.view(), Format::Fit::kPossible); found.format != nullptr)
    return found;
  const std::string_view shown = absl::StripLeadingAsciiWhitespace(text.view());
  if (shown.empty() || need == Need::kGuess) return first;
  return BadInput("the input is not JSON, CSV or a binary feed, to judge by its start: ",
                  Quoted(shown.substr(0, shown.find_first_of("\r\n"))),
                  "; if it is one of them, set 'format'");
}

}  // namespace millrace
