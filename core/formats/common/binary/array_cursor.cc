#include "core/formats/common/binary/array_cursor.h"

#include "core/base/codecs.h"
#include "core/base/failure.h"
#include "core/base/text/text.h"
#include "core/formats/common/binary/array_view.h"
#include "core/formats/common/format.h"

namespace millrace {

void ArrayCursor::Begin(const Format& format, const Morsel& morsel,
                        const std::vector<FrameArray>& arrays, Dictionaries& dictionaries) {
  if (std::exchange(format_, &format) != &format) unpackings_.clear();
  morsel_ = &morsel;
  arrays_ = &arrays;
  unpacked_bytes_ = 0;
  unpackings_.resize(arrays.size());
  parts_.resize(arrays.size());
  // From the last, so that no dictionary moves once it has been pointed to.
  for (size_t i = arrays.size(); i-- > 0;) {
    parts_[i] = {arrays[i], morsel.text, &dictionaries[i]};
    unpackings_[i].has_begun = false;
    unpackings_[i].bytes = 0;
  }
}

absl::Status ArrayCursor::Prepare(size_t array) {
  const ArrayPacking& packing = (*arrays_)[array].packing;
  if (packing.empty() || (unpackings_[array].has_begun && parts_[array].rows_left() > 0))
    return absl::OkStatus();
  const absl::Status fault =
      Within(absl::StrCat("the column ", Quoted(packing.field), " is unreadable"), Unpack(array));
  return morsel_->file.name.empty() ? fault : Within(morsel_->file.name, fault);
}

absl::Status ArrayCursor::Unpack(size_t array) {
  if (morsel_->needs_codecs && Codecs::Get() == nullptr)
    return Unsupported("it is compressed, and no codecs are loaded");
  auto& [unpacker, has_begun, bytes] = unpackings_[array];
  if (unpacker == nullptr) unpacker = format_->create_unpacker();
  if (!std::exchange(has_begun, true)) unpacker->Begin((*arrays_)[array], morsel_->text);
  ArrayPart& part = parts_[array];
  MR_RETURN_IF_ERROR(unpacker->Next(part));
  unpacked_bytes_ -= std::exchange(bytes, part.bytes.size() + unpacker->other_bytes());
  unpacked_bytes_ += bytes;
  if (unpacked_bytes_ > kMaxUnpackedBytes)
    return LimitExceeded("with it, the columns unpack to more than the limit of 512 MiB at a time");
  return ArrayView(part.array.layout, part.bytes).Check().status();
}

void ArrayCursor::Advance(size_t rows) {
  for (size_t i = 0; i < parts_.size(); ++i) {
    if (unpackings_[i].has_begun || (*arrays_)[i].packing.empty()) parts_[i].first += rows;
  }
}

}  // namespace millrace
