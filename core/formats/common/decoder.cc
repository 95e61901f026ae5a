#include "core/formats/common/decoder.h"

#include <algorithm>
#include <span>

#include "core/formats/common/lines/line_splitter.h"
#include "core/formats/common/lines/line_text.h"
#include "core/formats/common/lines/plain_lines.h"
#include "core/formats/common/lines/wrapper.h"

namespace millrace {
namespace {

ProvenanceValues ProvenanceOf(const Morsel& morsel) {
  ProvenanceValues values;
  values[Provenance::kFile] = morsel.file.name;
  if (morsel.message == nullptr) return values;
  values.is_of_message = true;
  values[Provenance::kSubject] = morsel.message->subject;
  values[Provenance::kKey] = morsel.message->key;
  values[Provenance::kTime] = morsel.message->time;
  return values;
}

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
    rows_.SetProvenance(ProvenanceOf(morsel));
    morsel.wrapper == Wrapper::kNone ? DecodeBare(morsel) : DecodeWrapped(morsel);
    rows_.SetProvenance({});
    unfamiliar_records_ = inner_->unfamiliar_records();
  }

 private:
  void DecodeBare(const Morsel& morsel) {
    if (!(morsel.format != nullptr ? morsel.format : spec_.format)->is_log)
      return inner_->Decode(morsel);
    Morsel plain = morsel;
    plain.text = PlainLines(morsel.text, plain_);
    rejects_.Enter(plain);
    inner_->Decode(plain);
  }

  void DecodeWrapped(const Morsel& morsel) {
    Morsel rest = unwrapped_.Unwrap(morsel);
    for (const std::string_view line : unwrapped_.damaged())
      rejects_.BadLine(line, "not a whole line of this container's log");
    rejects_.Enter(rest);

    // Its parts may be single records, for which the file's name is not worth copying.
    rest.file.name.clear();
    for (std::span lines(unwrapped_.lines()); !lines.empty();) {
      // No entry goes on in the lines of another writer.
      size_t count = 0;
      std::string_view after = rest.text;
      for (; count < lines.size() && lines[count].HasWriterOf(lines.front()); ++count)
        TakeLine(after);
      Morsel run = rest.TakeHead(rest.text.size() - after.size());
      rows_.reads_wrappers() ? DecodeEach(std::move(run), lines.first(count), ProvenanceOf(morsel))
                             : inner_->Decode(run);
      lines = lines.subspan(count);
    }
  }

  void DecodeEach(Morsel records, std::span<const ProvenanceValues> lines,
                  const ProvenanceValues& of_input) {
    while (!lines.empty()) {
      // With a pattern, no line belongs to the one before.
      const std::optional<Morsel> head =
          spec_.pattern.empty() ? spec_.format->take_head(records, 0) : TakeLines(records, 0);
      const Morsel& record = head ? *head : records;
      ProvenanceValues values = lines.front();
      values.is_of_message = of_input.is_of_message;
      for (const Provenance which : {Provenance::kFile, Provenance::kSubject, Provenance::kKey})
        values[which] = of_input[which];
      rows_.SetProvenance(values);
      inner_->Decode(record);
      lines = lines.subspan(std::ranges::count(record.text, '\n'));
    }
  }

  const DecodeSpec& spec_;
  RowBuilder& rows_;
  RejectLog& rejects_;
  std::unique_ptr<Decoder> inner_;
  UnwrappedLines unwrapped_;
  PaddedBuffer plain_;
};

}  // namespace

std::unique_ptr<Decoder> Decoder::Create(const DecodeSpec& spec, RowBuilder& rows,
                                         RejectLog& rejects) {
  return std::make_unique<ProvenanceDecoder>(spec, rows, rejects);
}

}  // namespace millrace
