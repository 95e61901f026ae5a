#include "core/formats/arrow/arrow_compression.h"

#include "core/base/padded_buffer.h"
#include "core/formats/arrow/arrow_batch.h"

namespace millrace {
namespace {

constexpr int64_t kLeftUncompressed = -1;

template <typename Layout, typename Visit>
absl::Status ForEachBuffer(Layout& layout, Visit visit) {
  for (auto& bitmap : layout.validity) MR_RETURN_IF_ERROR(visit(bitmap));
  for (auto& text : layout.text) MR_RETURN_IF_ERROR(visit(text));
  return visit(layout.values);
}

class ArrowUnpacker final : public ArrayUnpacker {
 public:
  void Begin(const FrameArray& array, std::string_view /*bytes*/) override {
    codec_ = static_cast<Codec>(array.packing.note.front());
  }

  // The whole array is one part.
  absl::Status Next(ArrayPart& part) override {
    unpacked_.Clear();
    MR_RETURN_IF_ERROR(ForEachBuffer(part.array.layout, [&](Region& buffer) {
      const auto start = static_cast<uint32_t>(unpacked_.size());
      const bool is_sound =
          buffer.size == 0 || Append(part.bytes.substr(buffer.offset, buffer.size));
      buffer = {start, static_cast<uint32_t>(unpacked_.size() - start)};
      return is_sound ? absl::OkStatus() : BadInput("a compressed buffer is damaged");
    }));
    part.bytes = unpacked_.view();
    return absl::OkStatus();
  }

 private:
  bool Append(std::string_view buffer) {
    const auto length = LoadAs<int64_t>(buffer.data());
    buffer.remove_prefix(sizeof(length));
    if (length == kLeftUncompressed) unpacked_.Append(buffer);
    if (length <= 0) return true;
    const auto size = static_cast<size_t>(length);
    const bool is_sound =
        Codecs::Get()->Decompress(codec_, buffer, {unpacked_.Reserve(size), size});
    unpacked_.Commit(is_sound ? size : 0);
    return is_sound;
  }

  Codec codec_ = Codec::kLz4Frame;
  PaddedBuffer unpacked_;
};

}  // namespace

absl::StatusOr<uint64_t> MeasureUnpacked(std::span<const ArrayLayout> arrays,
                                         std::string_view body) {
  uint64_t total = 0;
  const auto measure = [&](const Region& buffer) -> absl::Status {
    if (buffer.size == 0) return absl::OkStatus();
    const int64_t length =
        buffer.size < sizeof(int64_t) ? INT64_MIN : LoadAs<int64_t>(&body[buffer.offset]);
    if (length < kLeftUncompressed) return DamagedMessage("a compressed buffer has no length");
    total += length == kLeftUncompressed ? buffer.size : length;
    if (total <= kMaxFrameBytes) return absl::OkStatus();
    return LimitExceeded(
        "an Arrow batch unpacks to more than the limit of 256 MiB; write fewer rows in a batch");
  };
  for (const ArrayLayout& array : arrays) MR_RETURN_IF_ERROR(ForEachBuffer(array, measure));
  return total;
}

std::unique_ptr<ArrayUnpacker> CreateArrowUnpacker() { return std::make_unique<ArrowUnpacker>(); }

}  // namespace millrace
