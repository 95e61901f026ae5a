#include "core/formats/common/binary/frame_inference.h"

#include <algorithm>
#include <cmath>

#include "absl/container/flat_hash_map.h"
#include "core/formats/common/binary/frame_decoder.h"
#include "core/formats/common/binary/frame_parser.h"

namespace millrace {
namespace {

// Shows the first rows of `morsels` to the guesses, of which `spec` has one column each.
void ObserveRows(const DecodeSpec& spec, std::span<const Morsel> morsels, Inference& inference) {
  RejectLog rejects(spec.schema);
  RowBuilder rows(spec, [&](const Batch& batch) {
    const size_t count = std::min(batch.size, kInferenceFrameRows - inference.records);
    inference.records += count;
    for (size_t column = 0; column < spec.columns.size(); ++column) {
      const Vector values = batch.column(column);
      for (size_t row = 0; row < count; ++row) {
        ColumnGuess& guess = inference.columns[column];
        if (values.is_float()) {
          guess.ObserveNumber(values.numbers[row]);
        } else if (values.is_integer()) {
          if (values.Has(row)) guess.ObserveNumber(static_cast<double>(values.integers[row]));
        } else if (const std::optional<std::string_view> text = values.StringAt(row)) {
          guess.ObserveLabel(*text);
        }
      }
    }
  });
  const std::unique_ptr<Decoder> decoder = CreateFrameDecoder(spec, rows, rejects);
  for (Morsel morsel : morsels) {
    if (inference.records == kInferenceFrameRows) break;
    morsel.rows = std::min<uint32_t>(morsel.rows, kInferenceFrameRows);
    decoder->Decode(morsel);
    rows.Flush();
  }
}

// A fault further on is for the reading proper to report, after the rows before it.
absl::Status Observe(const Json& columns, FrameParser& parser, std::string_view bytes,
                     std::vector<Morsel>& morsels, Inference& inference) {
  MR_ASSIGN_OR_RETURN(const DecodeSpec spec, DecodeSpec::Create(inference.format, columns));
  for (bool more = parser.Choose(spec).ok(); more;) {
    const absl::StatusOr<FrameParser::Step> next = parser.Read(bytes, morsels);
    more = next.ok() && next->kind == FrameParser::Step::Kind::kData;
    if (more) bytes.remove_prefix(next->size);
  }
  ObserveRows(spec, morsels, inference);
  return absl::OkStatus();
}

}  // namespace

absl::Status InferFrameColumns(std::string_view bytes, bool /*cut*/, Inference& inference) {
  using Kind = FrameParser::Step::Kind;
  const std::unique_ptr<FrameParser> parser = inference.format.format->create_parser();
  std::vector<Morsel> morsels;
  FrameParser::Step step = {Kind::kFiller, 0};
  while (step.kind != Kind::kSchema) {
    MR_ASSIGN_OR_RETURN(step, parser->Read(bytes, morsels));
    if (step.kind == Kind::kTooShort) return absl::OkStatus();
    bytes.remove_prefix(step.size);
  }

  MR_RETURN_IF_ERROR(parser->CheckSomeFieldIsReadable());
  inference.unreadable = parser->UnreadableNames();

  // Only the columns that a query names must be within the limit, and have one meaning.
  absl::flat_hash_map<std::string_view, int> uses;
  for (const FrameParser::Field& field : parser->fields()) ++uses[field.path];
  Json observed = Json::Object();
  absl::flat_hash_set<std::string_view> names;
  std::vector<ColumnGuess> unobserved;
  for (const FrameParser::Field& field : parser->fields()) {
    if (!field.type || !names.insert(field.name).second) continue;
    const bool observable = uses[field.path] == 1 && observed.keys().size() < kMaxColumns;
    (observable ? inference.columns : unobserved)
        .emplace_back(field.name, field.name)
        .State(*field.type, field.storage.is_whole(), field.storage.width);
    if (observable) observed.Add(field.name, field.Declaration());
  }
  if (!observed.keys().empty())
    MR_RETURN_IF_ERROR(Observe(observed, *parser, bytes, morsels, inference));
  inference.columns.insert(inference.columns.end(), unobserved.begin(), unobserved.end());
  return absl::OkStatus();
}

}  // namespace millrace
