#include "core/formats/parquet/page_splitter.h"

#include <bit>

#include "core/base/codecs.h"
#include "core/base/failure.h"
#include "core/formats/parquet/bit_packing.h"
#include "core/formats/parquet/thrift.h"

namespace millrace::parquet {
namespace {

constexpr size_t kSmallPageBytes = 512 * kKiB;
constexpr size_t kSmallPageRows = 64 * kKiB;

// Splitting is not shared among threads, so it pays only this far past a small page.
constexpr size_t kLargeFactor = 16;

}  // namespace

bool PageSplitter::Suits(const Leaf& leaf, const PageHeader& header) {
  const bool is_plain = header.encoding == Encoding::kPlain && leaf.physical != Physical::kBoolean;
  return header.has_rows() && header.values > 0 && (is_plain || header.is_coded()) &&
         (header.unpacked_bytes > kLargeFactor * kSmallPageBytes ||
          header.values > kLargeFactor * kSmallPageRows) &&
         Codecs::Get() != nullptr;
}

absl::Status PageSplitter::Open(const Leaf& leaf, Compression compression, const PageHeader& header,
                                PaddedBuffer page) {
  leaf_ = leaf;
  header_ = header;
  MR_RETURN_IF_ERROR(body_.Open(leaf, compression, header,
                                page.view().substr(header.header_bytes, header.packed_bytes)));
  if (!body_.is_decompressed()) page_ = std::move(page);
  rest_ = body_.data();
  if (!header.is_coded() || body_.count() == 0) return absl::OkStatus();
  MR_RETURN_IF_ERROR(codes_.DecodeCodes(rest_, body_.count()));
  rest_ = codes_.bytes();
  return absl::OkStatus();
}

absl::StatusOr<size_t> PageSplitter::AppendNext(PaddedBuffer& out) {
  const size_t first = row_;
  std::string codes;
  std::string_view values;
  if (header_.is_coded()) {
    values = codes = TakeCodes();
  } else {
    MR_ASSIGN_OR_RETURN(values, TakePlain());
  }

  WireWriter levels;
  if (leaf_.full_level > 0) {
    std::vector<uint32_t> each(row_ - first);
    for (size_t i = 0; i < each.size(); ++i) each[i] = HasValue(first + i) ? leaf_.full_level : 0;
    WriteRuns(each, std::bit_width(leaf_.full_level), levels);
  }

  // Only version 2 can leave one page of a compressed column as it is.
  ThriftWriter details;
  details.I32(1, NumberOf(row_ - first));
  details.I32(4, NumberOf(header_.encoding));
  details.I32(5, NumberOf(levels.size()));
  details.Bool(7, /*value=*/false);
  ThriftWriter header;
  header.I32(1, NumberOf(PageType::kDataV2));
  header.I32(2, NumberOf(levels.size() + values.size()));
  header.I32(3, NumberOf(levels.size() + values.size()));
  header.Struct(8, std::move(details));
  out.Append(std::move(header).Finish());
  out.Append(std::move(levels).Take());
  out.Append(values);
  return row_ - first;
}

absl::StatusOr<std::string_view> PageSplitter::TakePlain() {
  const size_t end = std::min<size_t>(header_.values, row_ + kSmallPageRows);
  WireReader in(rest_);
  for (; row_ < end && rest_.size() - in.remaining() < kSmallPageBytes; ++row_) {
    if (HasValue(row_)) in.Skip(leaf_.width > 0 ? leaf_.width : in.GetSize());
  }
  if (!in.ok()) return BadInput("a page has fewer values than it says");
  const std::string_view values = rest_.substr(0, rest_.size() - in.remaining());
  rest_.remove_prefix(values.size());
  return values;
}

std::string PageSplitter::TakeCodes() {
  const size_t end = std::min<size_t>(header_.values, row_ + kSmallPageRows);
  std::vector<uint32_t> codes;
  uint32_t all_bits = 1;
  for (; row_ < end; ++row_) {
    if (!HasValue(row_)) continue;
    std::memcpy(&codes.emplace_back(), rest_.data(), codes_.width());
    rest_.remove_prefix(codes_.width());
    all_bits |= codes.back();
  }
  const auto width = static_cast<uint8_t>(std::bit_width(all_bits));
  WireWriter out;
  out.Put(width);
  if (!codes.empty()) WriteRuns(codes, width, out);
  return std::move(out).Take();
}

}  // namespace millrace::parquet
