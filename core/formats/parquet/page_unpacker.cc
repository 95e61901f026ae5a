#include "core/formats/parquet/page_unpacker.h"

#include "core/formats/common/binary/array_view.h"
#include "core/formats/parquet/page_body.h"
#include "core/formats/parquet/page_values.h"
#include "core/formats/parquet/slice.h"

namespace millrace::parquet {
namespace {

class PageUnpacker final : public ArrayUnpacker {
 public:
  void Begin(const FrameArray& array, std::string_view bytes) override {
    const auto note = WireReader(array.packing.note).Get<ChunkNote>();
    leaf_ = note.leaf;
    compression_ = static_cast<Compression>(note.head.compression);
    earlier_rows_ = note.head.earlier_rows;
    field_ = array.field;
    pages_ = bytes.substr(array.layout.values.offset, array.layout.values.size);
    dictionary_.reset();
    dictionary_bytes_ = 0;
  }

  absl::Status Next(ArrayPart& part) override {
    while (true) {
      const std::optional<PageHeader> header = PageHeader::Read(pages_);
      if (!header || header->packed_bytes > pages_.size() - header->header_bytes)
        return BadInput("it has fewer values than rows");
      const std::string_view body = pages_.substr(header->header_bytes, header->packed_bytes);
      pages_.remove_prefix(header->header_bytes + body.size());
      MR_RETURN_IF_ERROR(page_.Open(leaf_, compression_, *header, body));
      if (header->type == PageType::kDictionary) MR_RETURN_IF_ERROR(ReadDictionary(*header));
      if (!header->has_rows() || header->values == 0) continue;
      if (earlier_rows_ >= header->values)
        return BadInput("its pages do not line up with its rows");
      part.first = std::exchange(earlier_rows_, 0);
      return ReadRows(*header, part);
    }
  }

  size_t other_bytes() const override { return dictionary_bytes_ + page_.own_bytes(); }

 private:
  absl::Status ReadDictionary(const PageHeader& header) {
    if (dictionary_) return BadInput("it has two dictionaries");
    MR_RETURN_IF_ERROR(
        values_.Decode(leaf_, field_.storage, Encoding::kPlain, page_.data(), header.values));
    ArrayLayout layout{.storage = field_.storage};
    MR_ASSIGN_OR_RETURN(const std::string_view bytes, values_.Arrange({}, layout));
    MR_RETURN_IF_ERROR(ArrayView(layout, bytes).Check().status());
    dictionary_.emplace().Append(layout, bytes);
    dictionary_bytes_ = bytes.size();
    return absl::OkStatus();
  }

  absl::Status ReadRows(const PageHeader& header, ArrayPart& part) {
    const std::string_view data = page_.data();
    const size_t count = page_.count();
    part.array.field = field_;
    ArrayLayout& layout = part.array.layout = {.storage = field_.storage, .rows = header.values};
    if (count == 0) {
      layout.storage = part.array.field.storage = {};
      part.bytes = data;
      return absl::OkStatus();
    }
    if (header.is_coded()) {
      if (!dictionary_) return BadInput("its dictionary is missing");
      MR_RETURN_IF_ERROR(values_.DecodeCodes(data, count));
      layout.storage = {.kind = Storage::Kind::kUnsigned,
                        .width = static_cast<uint8_t>(values_.width()),
                        .coded = true};
      layout.dictionary_size = dictionary_->size();
      part.dictionary = &*dictionary_;
    } else {
      MR_RETURN_IF_ERROR(values_.Decode(leaf_, field_.storage, header.encoding, data, count));
    }
    MR_ASSIGN_OR_RETURN(part.bytes, values_.Arrange(page_.present(), layout));
    return absl::OkStatus();
  }

  Leaf leaf_;
  Compression compression_ = Compression::kNone;
  FieldType field_;
  std::string_view pages_;  // Those still to be read.
  size_t earlier_rows_ = 0;
  std::optional<Dictionary> dictionary_;
  size_t dictionary_bytes_ = 0;

  PageBody page_;
  PageValues values_;
};

}  // namespace

std::unique_ptr<ArrayUnpacker> CreatePageUnpacker() { return std::make_unique<PageUnpacker>(); }

}  // namespace millrace::parquet
