#pragma once

#include <memory>

#include "core/formats/common/morsel.h"
#include "core/formats/common/reject_log.h"
#include "core/formats/common/row_builder.h"

namespace millrace {

// Turns whole records into rows. A bad record is tallied and leaves no trace in
// its neighbours.
class Decoder {
 public:
  // All three must outlive the decoder.
  static std::unique_ptr<Decoder> Create(const DecodeSpec& spec, RowBuilder& rows, Tally& tally);

  virtual ~Decoder() = default;

  // `piece` is of kind kRecords or kDictionary, from a Splitter with the same spec.
  virtual void Decode(const Piece& piece) = 0;

  // For tests, which check the quick paths against the general one.
  void UseGeneralPathOnly() { general_only_ = true; }

  // The records that fitted no known layout, which shows when a feed changes.
  uint64_t unfamiliar_records() const { return unfamiliar_records_; }

 protected:
  bool general_only_ = false;
  uint64_t unfamiliar_records_ = 0;
};

// Decodes or tallies a piece of any kind.
inline void DecodePiece(const Piece& piece, double arrival_time, Decoder& decoder, Tally& tally) {
  tally.Enter(piece, arrival_time);
  if (piece.kind == Piece::Kind::kRecords || piece.kind == Piece::Kind::kDictionary) {
    decoder.Decode(piece);
  } else if (piece.kind == Piece::Kind::kSkipped) {
    tally.SkippedLine();
  } else {
    tally.BadLine(piece.text, piece.note);
  }
}

// The reason given for a record with bytes that are not UTF-8.
inline constexpr std::string_view kNotUtf8 =
    "not UTF-8; if the encoding is Latin-1, Windows-1252 or the like, save it as UTF-8";

}  // namespace millrace
