#include "core/formats/arrow/arrow_file.h"

#include <algorithm>

#include "core/base/limits.h"
#include "core/base/wire.h"
#include "core/formats/arrow/arrow_metadata.h"
#include "core/formats/common/binary/alignment.h"

namespace millrace {
namespace {

// A message whose header is the footer's schema. The whole footer comes along behind it.
std::string SchemaMessage(const arrow::Footer& footer, std::span<const uint8_t> bytes) {
  flatbuffers::FlatBufferBuilder builder;
  builder.PreAlign(bytes.size(), kSectionAlignment);
  builder.PushBytes(bytes.data(), bytes.size());
  const auto place =
      static_cast<uint32_t>(reinterpret_cast<const uint8_t*>(footer.schema()) - bytes.data());
  const arrow::Version version = std::max(footer.version(), arrow::Version::V4);
  builder.Finish(
      arrow::CreateMessage(builder, version, arrow::Header::Schema, builder.GetSize() - place));
  WireWriter out;
  out.Put(arrow::Head{arrow::kMarker, builder.GetSize()});
  out.PutArray<uint8_t>({builder.GetBufferPointer(), builder.GetSize()});
  return std::move(out).Take();
}

}  // namespace

std::optional<ArrowFile::Extent> ArrowFile::FindFooter(std::string_view tail, uint64_t file_size) {
  if (tail.size() != kTailBytes || !tail.ends_with(arrow::kFileMagic)) return std::nullopt;
  const uint64_t size = LoadAs<uint32_t>(tail.data());
  if (size > kMaxFrameBytes || size + kTailBytes > file_size) return std::nullopt;
  return Extent{file_size - kTailBytes - size, size};
}

std::optional<ArrowFile> ArrowFile::Read(std::string_view footer, uint64_t footer_offset) {
  ArrowMetadata metadata;
  const auto* root = metadata.Verify<arrow::Footer>(footer);
  if (root == nullptr || root->schema() == nullptr) return std::nullopt;
  ArrowFile file = {.schema_message = SchemaMessage(*root, {metadata.data(), footer.size()})};
  uint64_t total = 0;
  uint64_t end = 0;
  for (const auto* blocks : {root->dictionaries(), root->batches()}) {
    for (const arrow::Block& block : CopyElements<arrow::Block>(blocks)) {
      const auto offset = static_cast<uint64_t>(block.offset());
      const auto body = static_cast<uint64_t>(block.body_length());
      if (offset < sizeof(arrow::Head) || std::max(offset, body) > footer_offset)
        return std::nullopt;
      const uint64_t size = body + static_cast<uint32_t>(block.metadata_length());
      end = std::max(end, offset + size);
      total += size;
      if (std::max(end, total) > footer_offset) return std::nullopt;
      file.messages.push_back({offset, size});
    }
  }
  // Of two files joined together, the second's footer would point into the first.
  constexpr uint64_t kWidestGap = 128;
  const uint64_t room_for_schema = file.messages.empty() ? footer.size() : 0;
  if (footer_offset - end > room_for_schema + kWidestGap) return std::nullopt;
  return file;
}

}  // namespace millrace
