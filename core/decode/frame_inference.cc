#include <algorithm>
#include <cmath>

#include "core/decode/frame_decoder.h"
#include "core/decode/frame_parser.h"
#include "core/decode/inference.h"

namespace millrace {
namespace {

// Enough to tell a time's unit, and whether labels repeat.
constexpr size_t kRowsObserved = 4096;

// Shows the first rows of `pieces` to the guesses, of which `spec` has one column each.
void ObserveRows(const DecodeSpec& spec, std::span<const Piece> pieces, Inference& inference) {
  Tally tally(spec.schema);
  RowBuilder rows(spec, [&](const Batch& batch) {
    const size_t count = std::min(batch.size, kRowsObserved - inference.records);
    inference.records += count;
    for (size_t column = 0; column < spec.columns.size(); ++column) {
      const Values values = batch.column(column);
      for (size_t row = 0; row < count; ++row) {
        ColumnGuess& guess = inference.columns[column];
        if (!values.is_string()) {
          guess.ObserveNumber(values.numbers[row]);
        } else if (const std::optional<std::string_view> text = values.StringAt(row)) {
          guess.ObserveLabel(*text);
        }
      }
    }
  });
  const std::unique_ptr<Decoder> decoder = CreateFrameDecoder(spec, rows, tally);
  for (Piece piece : pieces) {
    if (inference.records == kRowsObserved) break;
    piece.rows = std::min<uint32_t>(piece.rows, kRowsObserved);
    decoder->Decode(piece);
    rows.Flush();
  }
}

}  // namespace

absl::Status InferFrameColumns(std::string_view bytes, Inference& inference) {
  using Kind = FrameParser::Step::Kind;
  const std::unique_ptr<FrameParser> parser =
      FrameParser::Create(inference.format.format.value_or(Format::kVectro));
  std::vector<Piece> pieces;
  FrameParser::Step step = {Kind::kFiller, 0};
  while (step.kind != Kind::kSchema) {
    MR_ASSIGN_OR_RETURN(step, parser->Read(bytes, pieces));
    if (step.kind == Kind::kTooShort) return absl::OkStatus();
    bytes.remove_prefix(step.size);
  }

  // Only the columns that a query names must be within the limit, and have one meaning.
  Json observed = Json::Object();
  absl::flat_hash_set<std::string> names;
  std::vector<ColumnGuess> unobserved;
  for (const FrameParser::Field& field : parser->fields()) {
    if (!field.type || !names.insert(field.name).second) continue;
    const bool room = observed.keys().size() < kMaxColumns;
    (room ? inference.columns : unobserved)
        .emplace_back(field.name, field.name)
        .State(*field.type, field.storage.is_whole(), field.storage.width);
    if (room)
      observed.Add(field.name,
                   Json::Object({{"type", TypeName(*field.type)}, {"path", field.path}}));
  }
  inference.unreadable = parser->UnreadableNames();
  if (names.empty()) return BadInput("the feed's schema has no column of a type that can be read");

  // A fault further on is for the reading proper to report, after the rows before it.
  MR_ASSIGN_OR_RETURN(const DecodeSpec spec, DecodeSpec::Create(inference.format, observed));
  for (bool more = parser->Choose(spec).ok(); more;) {
    const absl::StatusOr<FrameParser::Step> next = parser->Read(bytes, pieces);
    more = next.ok() && next->kind == Kind::kData;
    if (more) bytes.remove_prefix(next->size);
  }
  ObserveRows(spec, pieces, inference);
  inference.columns.insert(inference.columns.end(), unobserved.begin(), unobserved.end());
  return absl::OkStatus();
}

}  // namespace millrace
