#include "core/formats/common/inference/inference.h"

#include <algorithm>
#include <utility>

#include "core/base/padded_buffer.h"
#include "core/base/text/text.h"
#include "core/formats/common/encoding.h"

namespace millrace {
namespace {

// Of the text formats that take all of `options`, sets the one that `text` fits best.
absl::Status ChooseTextFormat(std::string_view text, FormatOptions& options) {
  const std::vector<std::string> given = options.ToJson().keys();
  const FormatOptions asked = options;
  Format::Fit best = Format::Fit::kNone;
  for (const Format* format : Format::All()) {
    const auto takes = [&](const std::string& option) { return format->Takes(option); };
    if (format->binary || !std::ranges::all_of(given, takes)) continue;
    FormatOptions found = asked;
    found.format = format;
    const Format::Fit fit =
        format->recognise != nullptr ? format->recognise(text, found) : Format::Fit::kNone;
    if (options.format != nullptr && fit <= best) continue;
    options = std::move(found);
    best = fit;
    if (best == Format::Fit::kClear) break;
  }
  return options.format != nullptr ? absl::OkStatus()
                                   : BadOption("no format takes all of ", QuotedList(given));
}

}  // namespace

absl::StatusOr<Inference> Infer(std::string_view sample, const FormatOptions& given) {
  if (const Format* format = given.format != nullptr ? given.format : Format::DetectBinary(sample);
      format != nullptr && format->binary) {
    Inference inference{.format = given, .blank = sample.empty()};
    inference.format.format = format;
    MR_RETURN_IF_ERROR(
        format->infer_columns(PaddedBuffer(sample).view(), /*cut=*/false, inference));
    return inference;
  }

  MR_ASSIGN_OR_RETURN(const std::optional<Encoding> detected,
                      DetectEncoding(sample, /*ended=*/true));
  const Encoding encoding = detected.value_or(Encoding{});
  sample.remove_prefix(encoding.mark_bytes);
  PaddedBuffer text(
      encoding.kind == Encoding::Kind::kUtf8
          ? sample
          : Utf16Converter(encoding.kind == Encoding::Kind::kUtf16Big).Convert(sample, false));
  const bool cut = !text.view().ends_with('\n') && !text.view().ends_with('\r');
  text.Append("\n");

  Inference inference{.format = given,
                      .blank = text.view().find_first_not_of(" \t\r\n") == std::string_view::npos};
  FormatOptions& options = inference.format;
  if (options.format == nullptr) MR_RETURN_IF_ERROR(ChooseTextFormat(text.view(), options));
  MR_RETURN_IF_ERROR(options.format->infer_columns(text.view(), cut, inference));
  return inference;
}

bool Inference::is_all_text() const {
  return format.format != nullptr && format.format->tabular &&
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
