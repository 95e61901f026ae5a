#include "native/base/unpacker.h"

#include <utility>

#include "core/base/limits.h"

namespace millrace {

void Unpacker::ExpectCompressed(Codec codec) {
  undecided_ = false;
  inflater_.emplace(codec);
  inflated_.resize(kDecodeBytes);
}

void Unpacker::Give(std::string_view part) {
  if (undecided_) {
    if (!start_.empty() || IsCompressionInDoubt(part)) part = start_.append(part);
    if (IsCompressionInDoubt(part)) return;
    undecided_ = false;
    if (const std::optional<Codec> codec = CompressionOf(part)) ExpectCompressed(*codec);
  }
  if (inflater_) {
    inflater_->Give(part);
  } else {
    plain_ = part;
  }
}

absl::StatusOr<std::string_view> Unpacker::Next() {
  if (!inflater_) return std::exchange(plain_, {});
  MR_ASSIGN_OR_RETURN(const size_t count, inflater_->Inflate(inflated_));
  return std::string_view(inflated_.data(), count);
}

absl::StatusOr<std::string_view> Unpacker::Finish() {
  if (inflater_) MR_RETURN_IF_ERROR(inflater_->CheckEnd());
  return std::exchange(undecided_, false) ? start_ : std::string_view();
}

std::optional<std::string> Decompressed(std::string_view message) {
  if (!CompressionOf(message)) return std::nullopt;
  Unpacker unpacker;
  unpacker.Give(message);
  std::string text;
  while (text.size() <= kMaxFrameBytes) {
    const absl::StatusOr<std::string_view> more = unpacker.Next();
    if (!more.ok()) break;
    if (more->empty())
      return unpacker.Finish().ok() ? std::optional(std::move(text)) : std::nullopt;
    text += *more;
  }
  return std::nullopt;
}

}  // namespace millrace
