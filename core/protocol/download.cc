#include "core/protocol/download.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "absl/strings/escaping.h"
#include "core/base/hash.h"
#include "core/base/limits.h"
#include "core/base/wire.h"

namespace millrace {
namespace {

constexpr uint64_t kKeptStartBytes = 4 * kKiB;

uint64_t BytesToNextMark(uint64_t length) {
  return std::max(kKeptStartBytes, std::bit_ceil(length + 1)) - length;
}

bool IsAtMark(uint64_t length) { return length >= kKeptStartBytes && std::has_single_bit(length); }

}  // namespace

void Download::Digest::Add(std::string_view text) {
  const auto absorb = [this](uint64_t next) { hash = std::rotl((hash ^ next) * kGoldenRatio, 29); };
  while (!text.empty()) {
    const size_t filled = length % sizeof(word);
    const std::string_view piece = text.substr(0, sizeof(word) - filled);
    word |= ShortWord(piece) << (8 * filled);
    length += piece.size();
    text.remove_prefix(piece.size());
    if (length % sizeof(word) == 0) absorb(std::exchange(word, 0));
  }
}

Download Download::FromJson(const Json& json) {
  std::string bytes;
  if (!absl::Base64Unescape(json.text(), &bytes)) return {};
  WireReader in(bytes);
  Download download;
  download.known_ = in.Get<Digest>();
  download.start_ = in.GetText();
  download.marks_ = in.GetVector<uint64_t>();
  return in.ok() ? download : Download();
}

Json Download::ToJson() const {
  if (length() == 0) return {};
  WireWriter out;
  out.Put(known_);
  out.PutText(start_);
  out.PutVector(marks_);
  return absl::Base64Escape(std::move(out).Take());
}

Download::Reading Download::Read(std::string_view part) {
  const uint64_t offset = seen_.length;
  size_t repeated = 0;
  while (!caught_up() && repeated < part.size()) {
    const std::string_view piece = part.substr(
        repeated,
        std::min<uint64_t>({part.size(), length() - seen_.length, BytesToNextMark(seen_.length)}));
    if (seen_.length < start_.size() && start_.compare(seen_.length, piece.size(), piece) != 0) {
      std::string lead = start_.substr(0, offset);
      *this = {};
      Extend(lead);
      Extend(part);
      return {.match = Match::kOther, .lead = std::move(lead)};
    }
    seen_.Add(piece);
    repeated += piece.size();
    if (!AgreesAtMark()) {
      *this = {};
      return {.match = Match::kChanged};
    }
  }
  if (caught_up()) Extend(part.substr(repeated));
  return {.repeated = repeated};
}

bool Download::AgreesAtMark() const {
  if (caught_up()) return seen_ == known_;
  if (!IsAtMark(seen_.length)) return true;
  const auto mark = static_cast<size_t>(std::countr_zero(seen_.length / kKeptStartBytes));
  return mark < marks_.size() && marks_[mark] == seen_.hash;
}

void Download::Extend(std::string_view text) {
  start_ += text.substr(0, kKeptStartBytes - start_.size());
  while (!text.empty()) {
    const std::string_view piece =
        text.substr(0, std::min<uint64_t>(text.size(), BytesToNextMark(length())));
    known_.Add(piece);
    text.remove_prefix(piece.size());
    if (IsAtMark(length())) marks_.push_back(known_.hash);
  }
  seen_ = known_;
}

}  // namespace millrace
