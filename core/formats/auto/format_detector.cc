#include "core/formats/auto/format_detector.h"

#include <algorithm>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "core/base/padded_buffer.h"
#include "core/base/text/text.h"
#include "core/formats/auto/auto_format.h"
#include "core/formats/common/binary/alignment.h"
#include "core/formats/common/encoding.h"
#include "core/formats/common/lines/wrapper.h"
#include "core/formats/json/json_format.h"
#include "core/formats/json/json_recognition.h"
#include "core/formats/logs/log_formats.h"

namespace millrace {
namespace {

std::string SpellRows(const std::vector<PathSteps>& rows) {
  std::string path;
  for (const PathSteps& steps : rows) path = AppendSteps(path, steps) + "[]";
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
             .decimal = spec.decimal,
             .pattern = spec.pattern},
      spec_(spec) {
  for (const ColumnSpec& column : spec.columns) {
    // A query that only counts has a column with a name that nothing has.
    const std::string_view key = column.FirstKey();
    if (!key.starts_with('\0') && !IsProvenancePath(key)) named_.push_back(key);
  }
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

// A log that has none of the columns may be a feed's greeting, and prose is then no answer at all.
bool FormatDetector::Suits(const Format& format, Format::Fit fit, bool is_final) const {
  if (!is_final && fit != Format::Fit::kClear) return false;
  return format.fields.empty() || named_.empty() || (is_final && fit == Format::Fit::kClear) ||
         std::ranges::find_first_of(named_, format.fields) != named_.end();
}

// For a log that also has JSON, in its messages or on lines of their own. The columns say which of
// the two is to be read.
bool FormatDetector::IsMeantAsLog(const Format& format, std::string_view text,
                                  bool has_prefixes) const {
  if (named_.empty()) return !has_prefixes || &format != &kTextFormat;
  const auto is_field = [&](std::string_view name) {
    return format.fields.empty() ? absl::StrContains(text, absl::StrCat(name, "="))
                                 : std::ranges::count(format.fields, name) > 0;
  };
  // Where the log has every name, a few lines of JSON that have them too do not count.
  const std::ptrdiff_t most_keyed =
      std::ranges::all_of(named_, is_field) ? std::ranges::count(text, '\n') / 4 : 0;
  return std::ranges::any_of(named_, [&](std::string_view name) {
    const auto parts = absl::StrSplit(text, absl::StrCat("\"", name, "\":"));
    return is_field(name) && std::distance(parts.begin(), parts.end()) - 1 <= most_keyed;
  });
}

FormatDetector::Finding FormatDetector::Recognise(std::string_view text, bool is_final,
                                                  bool is_wrapped) const {
  Finding best;
  Format::Fit best_fit = Format::Fit::kNone;
  for (const Format* format : candidates_) {
    const bool is_json = best.format == &kNdjsonFormat || best.format == &kJsonFormat;
    const bool may_outdo = best_fit < Format::Fit::kClear || (is_json && format->has_wrappers);
    if (format->binary || format->recognise == nullptr || !may_outdo ||
        (is_wrapped && !format->has_wrappers))
      continue;
    FormatOptions found = given_;
    found.format = format;
    const Format::Fit fit = format->recognise(text, found);
    if (best_fit == Format::Fit::kClear
            ? fit == best_fit && IsMeantAsLog(*format, text, best.skip_prefix)
            : fit > best_fit && Suits(*format, fit, is_final)) {
      best = {format, found.skip_prefix};
      best_fit = fit;
    }
  }
  return best;
}

absl::StatusOr<FormatDetector::Finding> FormatDetector::Detect(std::string_view start,
                                                               Need need) const {
  if (candidates_.empty())
    return BadOption("no format takes all of ", QuotedList(given_.ToJson().keys()));
  if (candidates_.size() == 1) return Finding{candidates_.front(), given_.skip_prefix};
  if (start.size() >= kFormatSearchBytes) need = Need::kAnswer;
  start = start.substr(0, kFormatSearchBytes);
  if (const Format* binary = Format::DetectBinary(start); Allows(binary)) return Finding{binary};

  const bool final = need >= Need::kGuess;
  absl::StatusOr<std::optional<std::string>> sample = StartAsUtf8(start, given_.encoding, final);
  // A binary format's signature may be shorter than what it takes to detect it.
  if (!final && (sample.ok() ? !*sample : start.size() < kSectionAlignment)) return Finding{};
  MR_RETURN_IF_ERROR(sample.status());
  return DetectText(PaddedBuffer(sample->value_or("")), need);
}

absl::StatusOr<FormatDetector::Finding> FormatDetector::DetectText(PaddedBuffer text,
                                                                   Need need) const {
  if (IsMarkup(text.view()))
    return Unsupported("the input is a web page or XML, and not rows of data");
  const bool final = need >= Need::kGuess;
  if (final && !text.view().ends_with('\n')) text.Append("\n");

  const std::string_view lines = text.view().substr(0, text.view().rfind('\n') + 1);
  const Wrapper wrapper = DetectWrapper(lines, spec_).value_or(Wrapper::kNone);
  const bool is_wrapped =
      wrapper != Wrapper::kNone && std::ranges::any_of(candidates_, &Format::has_wrappers);
  if (is_wrapped)
    text = PaddedBuffer(UnwrappedLines().Unwrap({.text = lines, .wrapper = wrapper}).text);

  if (!final) {
    const size_t whole_lines = text.view().find_last_of("\r\n") + 1;
    text.Append("\n");
    const Format* json = SettleJsonFormat(text.view(), need == Need::kIfClear);
    if (Allows(json) && (!is_wrapped || json->has_wrappers)) return Finding{json};
    if (need == Need::kIfCertain || whole_lines == 0) return Finding{};
    text.Truncate(whole_lines);
    const bool ends_in_cr = text.view().ends_with('\r');
    if (ends_in_cr) text.Append("\n");
    // Unless JSON is settled, its format may turn on the next line, or on what follows a lone CR.
    const Finding found = Recognise(text.view(), final, is_wrapped);
    const bool in_doubt =
        found.format == &kJsonFormat || (found.format == &kNdjsonFormat && ends_in_cr);
    return in_doubt ? Finding{} : found;
  }

  if (const Finding found = Recognise(text.view(), final, is_wrapped); found.format != nullptr)
    return found;
  const std::string_view shown = absl::StripLeadingAsciiWhitespace(text.view());
  if (shown.empty() || need == Need::kGuess)
    return Finding{candidates_.front(), given_.skip_prefix};
  return BadInput(
      "the input is not JSON, CSV, a binary feed or a log with those columns, to judge by its "
      "start: ",
      Quoted(shown.substr(0, shown.find_first_of("\r\n"))),
      "; set 'format', or describe its lines with a 'pattern'");
}

}  // namespace millrace
