#include <utility>

#include "core/formats/arrow/arrow_batch.h"
#include "core/formats/arrow/arrow_compression.h"
#include "core/formats/arrow/arrow_file.h"
#include "core/formats/arrow/arrow_metadata.h"
#include "core/formats/arrow/arrow_schema.h"
#include "core/formats/common/binary/frame_parser.h"

namespace millrace {
namespace {

// A file is usually a stream between a magic word and a footer, and is read as that stream.
// One that is not must be held whole, until its footer says how to read it.
class ArrowParser final : public FrameParser {
  enum class Place : uint8_t { kOutsideFile, kAfterMagic, kInFile, kHoldingFile };

  absl::StatusOr<Step> ReadFrame(std::string_view bytes) override {
    if (bytes.size() < sizeof(arrow::Head)) return Step{Step::Kind::kTooShort, sizeof(arrow::Head)};
    if (place_ == Place::kHoldingFile) return ReadHeldFile(bytes);
    if (LoadAs<uint32_t>(bytes.data()) != arrow::kMarker) return ReadOutsideStream(bytes);
    if (place_ != Place::kAfterMagic) return ReadMessage(bytes);
    absl::StatusOr<Step> first = ReadMessage(bytes);
    if (!first.ok() || first->kind == Step::Kind::kTooShort) return first;
    place_ = first->kind == Step::Kind::kSchema ? Place::kInFile : Place::kHoldingFile;
    return place_ == Place::kInFile ? first : ReadHeldFile(bytes);
  }

  absl::StatusOr<Step> ReadMessage(std::string_view bytes) {
    const auto head = WireReader(bytes).Get<arrow::Head>();
    if (head.marker != arrow::kMarker)
      return DamagedMessage("it does not start with the marker, as all have since version 0.15");
    if (head.metadata_length == 0) {
      has_schema_ = false;
      return Step{place_ == Place::kOutsideFile ? Step::Kind::kEnd : Step::Kind::kFiller,
                  sizeof(head)};
    }

    const uint64_t body_start = uint64_t{head.metadata_length} + sizeof(head);
    MR_ASSIGN_OR_RETURN(std::optional<Step> wait, Await(bytes, body_start));
    if (wait) return *wait;
    const auto* message =
        metadata_.Verify<arrow::Message>(bytes.substr(sizeof(head), head.metadata_length));
    if (message == nullptr || message->body_length() < 0)
      return DamagedMessage("its metadata is not valid");
    if (message->version() < arrow::Version::V4 || message->version() > arrow::Version::MAX)
      return Unsupported("the Arrow data is not of metadata version 4 or 5");
    const uint64_t size = body_start + message->body_length();
    MR_ASSIGN_OR_RETURN(wait, Await(bytes, size));
    if (wait) return *wait;

    if (const arrow::Schema* schema = message->header_as_Schema()) {
      MR_ASSIGN_OR_RETURN(schema_,
                          ArrowSchema::Read(*schema, message->version() == arrow::Version::V4));
      fields_ = std::move(schema_.fields);
      has_schema_ = true;
      return Step{Step::Kind::kSchema, static_cast<size_t>(size)};
    }
    if (place_ == Place::kAfterMagic) return Step{Step::Kind::kFiller, 0};
    if (!has_schema_) return BadInput("a batch came before any schema");
    const std::string_view body = bytes.substr(body_start, size - body_start);
    const arrow::DictionaryBatch* dictionary = message->header_as_DictionaryBatch();
    MR_RETURN_IF_ERROR(dictionary != nullptr ? ReadDictionary(*dictionary, body)
                                             : ReadBatch(message->header_as_RecordBatch(), body));
    return Step{Step::Kind::kData, static_cast<size_t>(size)};
  }

  absl::StatusOr<Step> ReadOutsideStream(std::string_view bytes) {
    if (place_ == Place::kInFile) return SkipFooter(bytes);
    if (place_ == Place::kAfterMagic && LoadWord(bytes.data()) != 0) {
      place_ = Place::kHoldingFile;
      return ReadHeldFile(bytes);
    }
    if (place_ == Place::kOutsideFile) {
      if (has_schema_) return ReadMessage(bytes);
      if (const Format* other = Format::DetectBinary(bytes);
          other != nullptr && other != &kArrowFormat)
        return BadInput(other->Advice());
      if (!bytes.starts_with(arrow::kFileMagic))
        return BadInput(
            "the input does not start as an Arrow stream or file does, from version 0.15 on");
      place_ = Place::kAfterMagic;
      lead_bytes_ = 0;
    }
    lead_bytes_ += kSectionAlignment;
    return Step{Step::Kind::kFiller, kSectionAlignment};
  }

  // The size of the file that ends at the first magic word for which `is_footer(extent)` holds.
  template <typename IsFooter>
  std::optional<size_t> FindFileEnd(std::string_view bytes, IsFooter is_footer) {
    const size_t from = std::max(searched_, sizeof(uint32_t));
    for (size_t at = from; (at = bytes.find(arrow::kFileMagic, at)) != std::string_view::npos;
         ++at) {
      const size_t end = at + arrow::kFileMagic.size();
      const auto footer = ArrowFile::FindFooter(
          bytes.substr(end - ArrowFile::kTailBytes, ArrowFile::kTailBytes), end);
      if (footer && is_footer(*footer)) return end;
    }
    searched_ = bytes.size() - arrow::kFileMagic.size() + 1;
    return std::nullopt;
  }

  Step EndFile(size_t size) {
    place_ = Place::kOutsideFile;
    has_schema_ = false;
    searched_ = 0;
    held_.reset();
    return {Step::Kind::kEnd, size};
  }

  absl::StatusOr<Step> SkipFooter(std::string_view bytes) {
    if (const auto end =
            FindFileEnd(bytes, [](ArrowFile::Extent footer) { return footer.offset == 0; }))
      return EndFile(*end);
    if (bytes.size() > kMaxFrameBytes) return DamagedMessage("it does not start with the marker");
    return Step{Step::Kind::kTooShort, bytes.size() + 1};
  }

  // Takes no bytes until the last step.
  absl::StatusOr<Step> ReadHeldFile(std::string_view bytes) {
    absl::StatusOr<Step> step;
    if (!held_) {
      std::optional<ArrowFile> file;
      uint64_t tried_bytes = 0;
      const std::optional<size_t> end = FindFileEnd(bytes, [&](ArrowFile::Extent footer) {
        tried_bytes += footer.size;
        if (tried_bytes <= bytes.size())
          file = ArrowFile::Read(bytes.substr(footer.offset, footer.size),
                                 lead_bytes_ + footer.offset);
        return file.has_value();
      });
      if (!end && bytes.size() > kMaxFrameBytes)
        return LimitExceeded(
            "an Arrow file that has its schema only at the end passes the limit of 256 MiB; write "
            "it as a stream");
      if (!end || !file) return Step{Step::Kind::kTooShort, bytes.size() + 1};
      held_ = {.file = *std::move(file), .size = *end};
      step = ReadMessage(held_->file.schema_message);
    } else if (held_->next < held_->file.messages.size()) {
      const auto [offset, size] = held_->file.messages[held_->next++];
      step = ReadMessage(offset < lead_bytes_ ? "" : bytes.substr(offset - lead_bytes_, size));
    } else {
      return EndFile(held_->size);
    }
    MR_RETURN_IF_ERROR(step.status());
    if (step->kind == Step::Kind::kTooShort)
      return DamagedMessage("it is longer than its file's footer says");
    return Step{step->kind, 0};
  }

  absl::Status CheckEnd(size_t waiting) const override {
    return place_ == Place::kOutsideFile
               ? FrameParser::CheckEnd(waiting)
               : BadInput("an Arrow file is damaged, or was cut off before its end");
  }

  bool ends_by_mark() const override { return false; }

  absl::Status ReadDictionary(const arrow::DictionaryBatch& dictionary, std::string_view body) {
    for (size_t column = 0; column < chosen().size(); ++column) {
      const size_t field = chosen()[column];
      if (schema_.arrays[schema_.field_arrays[field]].dictionary != dictionary.id()) continue;
      using enum Storage::Kind;
      const Storage::Kind kind = fields_[field].storage.kind;
      const ArrowSchema::Array values = {.buffers = kind == kNull ? 0 : 2U + (kind == kOffsets),
                                         .variadic = kind == kViews};
      MR_ASSIGN_OR_RETURN(const ArrowBatch batch,
                          ArrowBatch::Read(dictionary.data(), {&values, 1}, body.size()));
      absl::StatusOr<ArrayLayout> layout = batch.Layout(0);
      MR_RETURN_IF_ERROR(About(field, layout.status()));
      MR_ASSIGN_OR_RETURN(const std::optional<Packed> packed,
                          DescribePacking(batch, {&*layout, 1}, body));
      MR_RETURN_IF_ERROR(AddDictionary(column, !dictionary.is_delta(), *std::move(layout), body,
                                       packed ? &*packed : nullptr));
    }
    return absl::OkStatus();
  }

  absl::Status ReadBatch(const arrow::RecordBatch* header, std::string_view body) {
    MR_ASSIGN_OR_RETURN(const ArrowBatch batch,
                        ArrowBatch::Read(header, schema_.arrays, body.size()));
    std::vector<ArrayLayout> arrays;
    for (const size_t field : chosen()) {
      absl::StatusOr<ArrayLayout> layout = batch.Layout(schema_.field_arrays[field]);
      MR_RETURN_IF_ERROR(About(field, layout.status()));
      arrays.push_back(*std::move(layout));
    }
    MR_ASSIGN_OR_RETURN(const std::optional<Packed> packed, DescribePacking(batch, arrays, body));
    return AddBatch(batch.rows(), arrays, body, packed ? &*packed : nullptr);
  }

  static absl::StatusOr<std::optional<Packed>> DescribePacking(const ArrowBatch& batch,
                                                               std::span<const ArrayLayout> arrays,
                                                               std::string_view body) {
    if (!batch.codec()) return std::nullopt;
    MR_ASSIGN_OR_RETURN(const uint64_t bytes, MeasureUnpacked(arrays, body));
    return Packed{std::vector(arrays.size(), ArrowPackingNote(*batch.codec())), bytes,
                  /*needs_codecs=*/true};
  }

  ArrowMetadata metadata_;
  ArrowSchema schema_;
  bool has_schema_ = false;

  struct HeldFile {
    ArrowFile file;
    size_t size;
    size_t next;  // Of its messages.
  };

  Place place_ = Place::kOutsideFile;
  size_t lead_bytes_ = 0;  // The magic word and its padding.
  size_t searched_ = 0;    // For the end of the file.
  std::optional<HeldFile> held_;
};

}  // namespace

std::unique_ptr<FrameParser> CreateArrowParser() { return std::make_unique<ArrowParser>(); }

}  // namespace millrace
