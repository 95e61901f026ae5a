#include "core/formats/common/inference/inference.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "core/base/padded_buffer.h"
#include "core/base/text/json_scanner.h"
#include "core/formats/common/binary/frame_parser.h"
#include "core/formats/common/encoding.h"

namespace millrace {
namespace {

// Whether an object runs from `p` to the end of its line.
bool ObjectEndsLine(const char* p) {
  JsonScanner scanner(/*single_line=*/true);
  const char* end = *p == '{' ? scanner.SkipValue(p, 0) : nullptr;
  return end != nullptr && *scanner.SkipSpace(end) == '\n';
}

void ChooseFormat(std::string_view text, FormatOptions& options) {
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

  if ((opens_array && prefixed_lines == 0) || (opens_array && second == '{') || spread) {
    options.format = Format::kJson;
  } else if (object_lines + prefixed_lines > 0) {
    options.format = Format::kNdjson;
    options.skip_prefix = prefixed_lines > object_lines;
  } else {
    options.format = options.rows ? Format::kJson : Format::kCsv;
  }
}

}  // namespace

absl::StatusOr<Inference> Infer(std::string_view sample, const FormatOptions& given) {
  if (const std::optional<Format> format =
          given.format ? given.format : FrameParser::Detect(sample);
      format && IsBinary(*format)) {
    Inference inference{.format = given, .blank = sample.empty()};
    inference.format.format = format;
    MR_RETURN_IF_ERROR(InferFrameColumns(PaddedBuffer(sample).view(), inference));
    return inference;
  }

  MR_ASSIGN_OR_RETURN(const std::optional<Encoding> detected,
                      DetectEncoding(sample, /*ended=*/true));
  const Encoding encoding = detected.value_or(Encoding{});
  sample.remove_prefix(encoding.mark_bytes);
  PaddedBuffer text(
      encoding.kind == Encoding::Kind::kUtf8
          ? sample
          : Utf16Converter(encoding.kind == Encoding::Kind::kUtf16Big).Convert(sample));
  const bool cut = !text.view().ends_with('\n') && !text.view().ends_with('\r');
  text.Append("\n");

  Inference inference{.format = given,
                      .blank = text.view().find_first_not_of(" \t\r\n") == std::string_view::npos};
  FormatOptions& options = inference.format;
  if (!options.format && options.skip_prefix) options.format = Format::kNdjson;
  if (!options.format && (options.header || options.delimiter != kAuto || options.decimal != kAuto))
    options.format = Format::kCsv;
  if (!options.format) ChooseFormat(text.view(), options);
  MR_RETURN_IF_ERROR(options.format == Format::kCsv ? InferCsvColumns(text.view(), cut, inference)
                                                    : InferJsonColumns(text.view(), inference));
  return inference;
}

bool Inference::is_all_text() const {
  return format.format == Format::kCsv &&
         std::ranges::all_of(
             columns, [](const ColumnGuess& column) { return IsString(column.LikeliestType()); });
}

absl::StatusOr<Json> Inference::ToStreamOptions() const {
  Json declared = Json::Object();
  for (const ColumnGuess& column : columns) {
    if (column.listed) declared.Add(column.name(), column.Declare(column.LikeliestType()));
  }
  if (declared.keys().empty())
    return BadInput("the sample has no whole record from which to infer columns");
  if (declared.keys().size() > kMaxColumns)
    return LimitExceeded("the sample has more fields than the limit of 4,096 columns");
  Json options = format.ToJson();
  options.Add("columns", std::move(declared));
  return options;
}

absl::StatusOr<Json> InferStreamOptions(std::string_view sample, const Json& options) {
  Options reader(options, "inferColumns");
  const FormatOptions given = FormatOptions::Read(reader);
  MR_RETURN_IF_ERROR(reader.Finish());
  MR_ASSIGN_OR_RETURN(Inference inference, Infer(sample.substr(0, kInferenceBytes), given));
  if (inference.records == 0 && sample.size() > kInferenceBytes) {
    MR_ASSIGN_OR_RETURN(inference, Infer(sample, given));
  }
  return inference.ToStreamOptions();
}

}  // namespace millrace
