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

}  // namespace millrace
