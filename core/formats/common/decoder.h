#pragma once

#include <memory>

#include "core/formats/common/morsel.h"
#include "core/formats/common/reject_log.h"
#include "core/formats/common/row_builder.h"

namespace millrace {

// Turns whole records into rows. A bad record is logged and leaves no trace in
// its neighbours.
class Decoder {
 public:
  // All three must outlive the decoder.
  static std::unique_ptr<Decoder> Create(const DecodeSpec& spec, RowBuilder& rows,
                                         RejectLog& rejects);

  virtual ~Decoder() = default;

  // `morsel` is of kind kRecords or kDictionary, from a Splitter with the same spec.
  virtual void Decode(const Morsel& morsel) = 0;

  // The quick paths store a record's values before they know that it is sound. This one does not.
  void UseGeneralPathOnly() { general_only_ = true; }

  // The records that fitted no known layout, which shows when a feed changes.
  uint64_t unfamiliar_records() const { return unfamiliar_records_; }

 protected:
  bool general_only_ = false;
  uint64_t unfamiliar_records_ = 0;
};

// Decodes or counts a morsel of any kind.
inline void DecodeMorsel(const Morsel& morsel, Decoder& decoder, RejectLog& rejects) {
  rejects.Enter(morsel);
  if (morsel.kind == Morsel::Kind::kRecords || morsel.kind == Morsel::Kind::kDictionary) {
    decoder.Decode(morsel);
  } else if (morsel.kind == Morsel::Kind::kSkipped) {
    rejects.SkippedLine();
  } else if (morsel.kind == Morsel::Kind::kRuledOut) {
    rejects.RuledOut(morsel.rows);
  } else if (morsel.kind == Morsel::Kind::kPlain) {
    rejects.PlainLine(morsel.text, morsel.note);
  } else {
    rejects.BadLine(morsel.text, morsel.note);
  }
}

// The reason given for a record with bytes that are not UTF-8.
inline constexpr std::string_view kNotUtf8 =
    "not UTF-8; set 'encoding', such as 'windows-1252' for Latin-1";

}  // namespace millrace
