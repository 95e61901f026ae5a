#include "core/formats/json/json_format.h"

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "core/base/text/json_scanner.h"
#include "core/formats/json/json_decoder.h"
#include "core/formats/json/json_splitter.h"
#include "core/formats/json/line_splitter.h"

namespace millrace {
namespace {

constexpr std::string_view kNdjsonOptions[] = {"encoding", "rows", "skipPrefix", "decimal"};
constexpr std::string_view kJsonOptions[] = {"encoding", "rows", "decimal"};

// Whether an object runs from `p` to the end of its line.
bool ObjectEndsLine(const char* p) {
  JsonScanner scanner(/*single_line=*/true);
  const char* end = *p == '{' ? scanner.SkipValue(p, 0) : nullptr;
  return end != nullptr && *scanner.SkipSpace(end) == '\n';
}

enum class JsonShape : uint8_t { kNone, kLines, kPrefixedLines, kValues };

JsonShape ShapeOf(std::string_view text) {
  const std::string_view first_line = text.substr(0, text.find('\n'));
  size_t object_lines = 0;
  size_t prefixed_lines = 0;
  size_t lines = 0;
  for (const std::string_view line : absl::StrSplit(text, '\n')) {
    lines += line.size() > 1;
    const size_t brace = line.find('{');
    if (brace == std::string_view::npos || !ObjectEndsLine(line.data() + brace)) continue;
    const std::string_view prefix = line.substr(0, brace);
    const bool tabulated = prefix.ends_with('\t') && !absl::StrContains(first_line, '{');
    if (prefix.find_first_not_of(" \t") == std::string_view::npos) {
      ++object_lines;
    } else if (!tabulated && absl::StrContains(line.substr(brace), ':')) {
      ++prefixed_lines;
    }
  }

  // The odd object at the end of a line may be just a cell of a table.
  if (3 * prefixed_lines < lines) prefixed_lines = 0;

  JsonScanner scanner(/*single_line=*/false);
  const char* first = scanner.SkipSpace(text.data());
  const char second = *scanner.SkipSpace(first + 1);
  const bool opens_object = *first == '{' && (second == '"' || second == '}');
  const bool opens_array = *first == '[' && (second == '{' || second == '[' || second == ']' ||
                                             scanner.SkipValue(first, 0) != nullptr);
  // A value that is valid, or goes on over a line end, but is not a line of its own.
  const bool spread = opens_object && !ObjectEndsLine(first) &&
                      (scanner.SkipValue(first, 0) != nullptr || object_lines == 0 ||
                       *JsonScanner(true).SkipSpace(first + 1) == '\n');

  if ((opens_array && prefixed_lines == 0) || (opens_array && second == '{') || spread)
    return JsonShape::kValues;
  if (prefixed_lines > object_lines) return JsonShape::kPrefixedLines;
  return object_lines > 0 ? JsonShape::kLines : JsonShape::kNone;
}

Format::Fit RecogniseLines(std::string_view text, FormatOptions& options) {
  const JsonShape shape = ShapeOf(text);
  options.skip_prefix |= shape == JsonShape::kPrefixedLines;
  const bool lines = shape == JsonShape::kLines || shape == JsonShape::kPrefixedLines;
  return lines ? Format::Fit::kClear : Format::Fit::kNone;
}

Format::Fit RecogniseValues(std::string_view text, FormatOptions& options) {
  if (ShapeOf(text) == JsonShape::kValues) return Format::Fit::kClear;
  return options.rows ? Format::Fit::kPossible : Format::Fit::kNone;
}

}  // namespace

constexpr Format kNdjsonFormat = {
    .name = "ndjson",
    .description = "JSON lines",
    .options = kNdjsonOptions,
    .line_delimited = true,
    .recognise = RecogniseLines,
    .infer_columns = InferJsonColumns,
    .create_splitter = [](const DecodeSpec&) { return CreateLineSplitter(); },
    .create_decoder = CreateJsonDecoder,
    .create_encoder = kWritesText ? CreateJsonEncoder : nullptr,
};

constexpr Format kJsonFormat = {
    .name = "json",
    .description = "JSON",
    .options = kJsonOptions,
    .recognise = RecogniseValues,
    .infer_columns = InferJsonColumns,
    .create_splitter = [](const DecodeSpec&) { return CreateJsonSplitter(); },
    .create_decoder = CreateJsonDecoder,
    .create_encoder = kWritesText ? CreateJsonEncoder : nullptr,
    .feed_only = true,
};

}  // namespace millrace
