#include "core/runtime/dictionary_relay.h"

#include <algorithm>

#include "core/formats/common/binary/array_layout.h"

namespace millrace {

DictionaryRelay::SharedBuffers DictionaryRelay::Route(size_t worker, std::vector<Morsel>& morsels) {
  if (morsels.empty()) return {};
  if (worker >= seen_.size()) seen_.resize(worker + 1);
  SharedBuffers buffers;
  std::vector<Morsel> missed;
  for (const std::vector<Part>& parts : parts_) {
    for (auto part = std::ranges::upper_bound(parts, seen_[worker], {}, &Part::serial);
         part != parts.end(); ++part) {
      missed.push_back({.kind = Morsel::Kind::kDictionary,
                        .note = part->note,
                        .text = part->bytes->view(),
                        .format = part->format,
                        .needs_codecs = part->needs_codecs});
      buffers.push_back(part->bytes);
    }
  }

  for (const Morsel& morsel : morsels) {
    if (morsel.kind != Morsel::Kind::kDictionary) continue;
    const DictionaryNote note = DictionaryNote::Read(morsel.note);
    if (note.column >= parts_.size()) parts_.resize(note.column + 1);
    if (note.replaces) parts_[note.column].clear();
    parts_[note.column].push_back({++last_serial_, morsel.note,
                                   std::make_shared<PaddedBuffer>(morsel.text), morsel.format,
                                   morsel.needs_codecs});
  }
  seen_[worker] = last_serial_;
  morsels.insert(morsels.begin(), missed.begin(), missed.end());
  return buffers;
}

void DictionaryRelay::Forget(size_t worker) {
  if (worker < seen_.size()) seen_[worker] = 0;
}

}  // namespace millrace
