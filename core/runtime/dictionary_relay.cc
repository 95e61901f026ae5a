#include "core/runtime/dictionary_relay.h"

#include <algorithm>

#include "core/formats/common/binary/array_layout.h"

namespace millrace {

DictionaryRelay::Keepsakes DictionaryRelay::Route(size_t worker, std::vector<Piece>& pieces) {
  if (pieces.empty()) return {};
  if (worker >= seen_.size()) seen_.resize(worker + 1);
  Keepsakes keepsakes;
  std::vector<Piece> missed;
  for (const std::vector<Part>& parts : parts_) {
    for (auto part = std::ranges::upper_bound(parts, seen_[worker], {}, &Part::serial);
         part != parts.end(); ++part) {
      missed.push_back(
          {.kind = Piece::Kind::kDictionary, .note = part->note, .text = part->bytes->view()});
      keepsakes.push_back(part->bytes);
    }
  }

  for (const Piece& piece : pieces) {
    if (piece.kind != Piece::Kind::kDictionary) continue;
    const DictionaryNote note = DictionaryNote::Read(piece.note);
    if (note.column >= parts_.size()) parts_.resize(note.column + 1);
    if (note.replaces) parts_[note.column].clear();
    parts_[note.column].push_back(
        {++last_serial_, piece.note, std::make_shared<PaddedBuffer>(piece.text)});
  }
  seen_[worker] = last_serial_;
  pieces.insert(pieces.begin(), missed.begin(), missed.end());
  return keepsakes;
}

void DictionaryRelay::Forget(size_t worker) {
  if (worker < seen_.size()) seen_[worker] = 0;
}

}  // namespace millrace
