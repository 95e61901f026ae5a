#include "core/formats/auto/auto_format.h"

#include <algorithm>

#include "core/formats/auto/auto_splitter.h"
#include "core/formats/common/decoder.h"
#include "core/formats/common/inference/survey.h"

namespace millrace {
namespace {

constexpr std::string_view kAutoOptions[] = {"encoding",  "rows",  "skipPrefix", "header",
                                             "delimiter", "quote", "decimal",    "pattern"};

// Passes each morsel to a decoder of its own format.
class AutoDecoder final : public Decoder {
 public:
  AutoDecoder(const DecodeSpec& spec, RowBuilder& rows, RejectLog& rejects)
      : spec_(spec), rows_(rows), rejects_(rejects) {}

  void Decode(const Morsel& morsel) override {
    const Format& format = *morsel.format;

    // One decoder serves all binary formats, and holds their dictionaries. One for text may count
    // on what it left in the rows, so it does not outlast another's turn.
    Delegate& delegate = format.binary ? binary_ : text_;
    if (format.binary
            ? morsel.kind == Morsel::Kind::kRecords
            : text_.spec.format != &format || text_.spec.skip_prefix != morsel.skip_prefix)
      text_.decoder.reset();
    if (delegate.decoder == nullptr) {
      delegate.spec = SpecFor(spec_, format, morsel.skip_prefix);
      delegate.decoder = format.create_decoder(delegate.spec, rows_, rejects_);
      if (general_only_) delegate.decoder->UseGeneralPathOnly();
    }
    const uint64_t before = delegate.decoder->unfamiliar_records();
    delegate.decoder->Decode(morsel);
    unfamiliar_records_ += delegate.decoder->unfamiliar_records() - before;
  }

 private:
  struct Delegate {
    DecodeSpec spec;
    std::unique_ptr<Decoder> decoder;
  };

  const DecodeSpec& spec_;
  RowBuilder& rows_;
  RejectLog& rejects_;
  Delegate text_;
  Delegate binary_;
};

std::unique_ptr<Decoder> CreateAutoDecoder(const DecodeSpec& spec, RowBuilder& rows,
                                           RejectLog& rejects) {
  return std::make_unique<AutoDecoder>(spec, rows, rejects);
}

void FindAutoFields(const DecodeSpec& spec, const Morsel& morsel, Survey& survey) {
  if (morsel.format == nullptr) return;
  survey.found.format = morsel.format;
  survey.found.skip_prefix = morsel.skip_prefix;
  if (morsel.format->find_fields != nullptr)
    morsel.format->find_fields(SpecFor(spec, *morsel.format, morsel.skip_prefix), morsel, survey);
}

std::optional<Morsel> TakeAutoHead(Morsel& morsel, size_t bytes) {
  if (morsel.format == nullptr || morsel.format->take_head == nullptr) return std::nullopt;
  return morsel.format->take_head(morsel, bytes);
}

}  // namespace

DecodeSpec SpecFor(const DecodeSpec& spec, const Format& format, bool skip_prefix) {
  DecodeSpec known = spec;
  known.format = &format;
  known.skip_prefix = skip_prefix;
  return known;
}

constexpr Format kAutoFormat = {
    .name = "auto",
    .description = "of any format",
    .options = kAutoOptions,
    .find_fields = FindAutoFields,
    .take_head = TakeAutoHead,
    .create_splitter = CreateAutoSplitter,
    .create_decoder = CreateAutoDecoder,
};

}  // namespace millrace
