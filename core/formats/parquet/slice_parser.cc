#include "core/formats/parquet/slice_parser.h"

#include <algorithm>

#include "core/formats/parquet/slice.h"

namespace millrace::parquet {
namespace {

class SliceParser final : public FrameParser {
  absl::StatusOr<Step> ReadFrame(std::string_view bytes) override {
    if (bytes.size() < sizeof(FrameHead)) return Step{Step::Kind::kTooShort, sizeof(FrameHead)};
    const auto head = LoadAs<FrameHead>(bytes.data());
    const uint64_t size = sizeof(head) + uint64_t{head.size};
    MR_ASSIGN_OR_RETURN(const std::optional<Step> wait, Await(bytes, size));
    if (wait) return *wait;
    const std::string_view body = bytes.substr(sizeof(head), head.size);
    const bool is_schema = head.kind == FrameHead::Kind::kSchema;
    MR_RETURN_IF_ERROR(is_schema ? ReadSchema(body) : ReadSlice(head.kind, body));
    return Step{is_schema ? Step::Kind::kSchema : Step::Kind::kData, static_cast<size_t>(size)};
  }

  bool ends_by_mark() const override { return false; }

  absl::Status ReadSchema(std::string_view body) {
    const std::optional<Footer> footer = Footer::Read(body);
    if (!footer) return Damaged("its schema cannot be read");
    MR_ASSIGN_OR_RETURN(schema_, FileSchema::Read(*footer));
    fields_ = schema_.fields;
    return absl::OkStatus();
  }

  absl::Status ReadSlice(FrameHead::Kind kind, std::string_view body) {
    WireReader in(body);
    const auto slice = in.Get<SliceHead>();
    if (kind == FrameHead::Kind::kRuledOut) {
      AddRuledOut(slice.rows);
      return absl::OkStatus();
    }
    const std::vector<ChunkHead> chunks = in.GetArray<ChunkHead>(slice.columns);
    std::vector<Region> regions;
    regions.reserve(chunks.size());
    for (const ChunkHead& chunk : chunks) {
      regions.push_back({static_cast<uint32_t>(body.size() - in.remaining()), chunk.size});
      in.Skip(chunk.size);
    }
    in.Require(std::ranges::is_sorted(chunks, {}, &ChunkHead::field));

    // Even a page that is not compressed may have a checksum.
    Packed packed{.needs_codecs = !chosen().empty()};
    std::vector<ArrayLayout> arrays;
    for (const size_t field : chosen()) {
      const auto chunk = std::ranges::lower_bound(chunks, field, {}, &ChunkHead::field);
      in.Require(chunk != chunks.end() && chunk->field == field);
      if (!in.ok()) return Damaged("some of its rows lack a column");
      WireWriter note;
      note.Put(ChunkNote{schema_.columns[field].leaf, *chunk});
      packed.notes.push_back(std::move(note).Take());
      arrays.push_back({.rows = slice.rows, .values = regions[chunk - chunks.begin()]});
    }
    return AddBatch(slice.rows, arrays, body, &packed);
  }

  FileSchema schema_;
};

}  // namespace

std::unique_ptr<FrameParser> CreateSliceParser() { return std::make_unique<SliceParser>(); }

}  // namespace millrace::parquet
