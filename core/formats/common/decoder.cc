#include "core/formats/common/decoder.h"

#include <algorithm>

#include "core/formats/common/lines/wrapper.h"

namespace millrace {
namespace {

// Takes any wrapper off a morsel's lines, and tells the rows where each record is from. So no
// format's own decoder need know of either.
class ProvenanceDecoder final : public Decoder {
 public:
  ProvenanceDecoder(const DecodeSpec& spec, RowBuilder& rows, RejectLog& rejects)
      : spec_(spec),
        rows_(rows),
        rejects_(rejects),
        inner_(spec.format->create_decoder(spec, rows, rejects)) {}

  void Decode(const Morsel& morsel) override {
    if (rejects_.has_failed()) return;
    if (general_only_) inner_->UseGeneralPathOnly();
    ProvenanceValues of_file;
    of_file[Provenance::kFile] = morsel.file.name;
    rows_.SetProvenance(of_file);
    morsel.wrapper == Wrapper::kNone ? inner_->Decode(morsel) : DecodeWrapped(morsel);
    rows_.SetProvenance({});
    unfamiliar_records_ = inner_->unfamiliar_records();
  }

 private:
  void DecodeWrapped(const Morsel& morsel) {
    Morsel rest = unwrapped_.Unwrap(morsel);
    for (const std::string_view line : unwrapped_.damaged())
      rejects_.BadLine(line, "not a whole line of this container's log");
    rejects_.Enter(rest);
    if (!rows_.reads_wrappers()) return inner_->Decode(rest);

    // A record at a time, for which its file's name is not worth copying.
    rest.file.name.clear();
    for (size_t line = 0; line < unwrapped_.lines().size();) {
      const std::optional<Morsel> head = spec_.format->take_head(rest, 0);
      const Morsel& record = head ? *head : rest;
      ProvenanceValues values = unwrapped_.lines()[line];
      values[Provenance::kFile] = morsel.file.name;
      rows_.SetProvenance(values);
      inner_->Decode(record);
      line += std::ranges::count(record.text, '\n');
    }
  }

  const DecodeSpec& spec_;
  RowBuilder& rows_;
  RejectLog& rejects_;
  std::unique_ptr<Decoder> inner_;
  UnwrappedLines unwrapped_;
};

}  // namespace

std::unique_ptr<Decoder> Decoder::Create(const DecodeSpec& spec, RowBuilder& rows,
                                         RejectLog& rejects) {
  return std::make_unique<ProvenanceDecoder>(spec, rows, rejects);
}

}  // namespace millrace
