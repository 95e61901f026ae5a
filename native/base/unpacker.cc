#include "native/base/unpacker.h"

#include <utility>

#include "core/base/limits.h"

namespace millrace {

void Unpacker::ExpectCompressed() {
  undecided_ = false;
  inflater_.emplace();
  inflated_.resize(kDecodeBytes);
}

void Unpacker::Give(std::string_view part) {
  if (undecided_) {
    if (!start_.empty() || part.size() < kGzipMagic.size()) part = start_.append(part);
    if (part.size() < kGzipMagic.size()) return;
    undecided_ = false;
    if (part.starts_with(kGzipMagic)) ExpectCompressed();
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
