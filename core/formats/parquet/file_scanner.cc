#include "core/formats/parquet/file_scanner.h"

#include <algorithm>

#include "core/base/failure.h"
#include "core/base/text/text.h"
#include "core/formats/common/binary/array_view.h"
#include "core/formats/parquet/page_values.h"

namespace millrace::parquet {
namespace {

// Most footers are within this, so that one read finds them.
constexpr size_t kLikelyFooterBytes = 64 * kKiB;
constexpr size_t kLeastReadBytes = 64 * kKiB;

// A worker may hold all the rows of a slice at once, however well they were compressed.
constexpr uint64_t kSliceValues = 4 * kMiB;
constexpr uint64_t kLeastSliceRows = 128 * kKiB;

// A page that two slices share is decoded twice, so each slice has at least this part of it.
constexpr uint64_t kMostSharers = 8;

absl::Status EncryptionRefusal() {
  return Unsupported("the Parquet file is encrypted; write it without encryption");
}

// NaN, which rules nothing out, unless `bytes` are one value.
double ReadStatistic(std::string_view bytes, const Leaf& leaf, const FrameParser::Field& field) {
  if (leaf.width == 0 || bytes.size() != leaf.width) return kMissing;
  const PaddedBuffer padded(bytes);
  PageValues value;
  ArrayLayout layout{.storage = field.storage};
  if (!value.Decode(leaf, field.storage, Encoding::kPlain, padded.view(), 1).ok()) return kMissing;
  const std::string_view arranged = value.Arrange({}, layout).value_or("");
  const ArrayView array(layout, arranged);
  double number = array.NumberAt(0);
  if (field.type == Type::kDate) array.ReadDates(0, {&number, 1}, DateUnit::kMilliseconds);
  return number;
}

}  // namespace

bool StartsAsParquet(std::string_view start) {
  // Text can start with either word. What follows is Thrift, or the length of something encrypted.
  return start.size() >= kTellingBytes &&
         (start.starts_with(kMagic) || start.starts_with(kEncryptedMagic)) &&
         (start[4] == '\x15' || start[7] == '\0');
}

bool MayStartAsParquet(std::string_view start) {
  const std::string_view word = start.substr(0, kMagic.size());
  return start.size() < kTellingBytes &&
         (kMagic.starts_with(word) || kEncryptedMagic.starts_with(word));
}

absl::StatusOr<FileScanner::Step> FileScanner::Next() {
  switch (stage_) {
    case Stage::kStart:
      stage_ = Stage::kTail;
      return ReadEnd(std::min<uint64_t>(file_bytes_, kLikelyFooterBytes));
    case Stage::kTail: return TakeTail();
    case Stage::kFooter: return TakeFooter();
    case Stage::kRows: break;
  }
  if (is_gathering_) return GatherSlice();
  while (std::cmp_equal(row_, group_.rows)) {
    if (next_group_ == footer_.row_groups.size()) {
      if (std::cmp_equal(rows_given_, footer_.rows) || footer_.rows == 0) return Step{};
      return Damaged("its row groups do not have the rows that its footer counts");
    }
    MR_RETURN_IF_ERROR(BeginRowGroup());
  }
  // The first rows come by themselves, since a filter needs the types that they show.
  if (rows_given_ > 0 && needs_.filter &&
      !needs_.filter([&](const ColumnSpec& column) { return FindZone(column); })) {
    chunks_.clear();
    return GiveRows(FrameHead::Kind::kRuledOut, group_.rows);
  }
  BeginSlice();
  return GatherSlice();
}

double FileScanner::progress() const {
  return footer_.rows <= 0
             ? 0
             : std::min(1.0, static_cast<double>(rows_given_) / static_cast<double>(footer_.rows));
}

FileScanner::Step FileScanner::ReadEnd(size_t bytes) {
  end_bytes_.resize(bytes);
  return {FileRange{file_bytes_ - bytes, bytes}, end_bytes_.data()};
}

absl::StatusOr<FileScanner::Step> FileScanner::TakeTail() {
  if (end_bytes_.ends_with(kEncryptedMagic)) return EncryptionRefusal();
  if (file_bytes_ < kMagic.size() + kTailBytes || !end_bytes_.ends_with(kMagic))
    return BadInput("the Parquet file has no footer: it was cut short, or is still being written");
  const uint64_t size = LoadAs<uint32_t>(&end_bytes_[end_bytes_.size() - kTailBytes]);
  if (size > file_bytes_ - kMagic.size() - kTailBytes)
    return Damaged("its footer is longer than itself");
  if (size > kMaxFooterBytes)
    return LimitExceeded("the Parquet file's footer passes the limit of 128 MiB");
  footer_offset_ = file_bytes_ - kTailBytes - size;
  stage_ = Stage::kFooter;
  if (size + kTailBytes > end_bytes_.size()) return ReadEnd(size + kTailBytes);
  end_bytes_.erase(0, end_bytes_.size() - kTailBytes - size);
  return TakeFooter();
}

absl::StatusOr<FileScanner::Step> FileScanner::TakeFooter() {
  std::optional<Footer> footer =
      Footer::Read(std::string_view(end_bytes_).substr(0, end_bytes_.size() - kTailBytes));
  if (!footer) return Damaged("its footer cannot be read");
  footer_ = *std::move(footer);
  MR_ASSIGN_OR_RETURN(schema_, FileSchema::Read(footer_));
  std::vector<bool> is_wanted(schema_.fields.size(), !needs_.columns);
  for (size_t i = 0; i < schema_.fields.size(); ++i) by_path_[schema_.fields[i].path] = i;
  for (const ColumnSpec& column : needs_.columns.value_or(std::vector<ColumnSpec>())) {
    if (const std::optional<size_t> field = FindField(column)) is_wanted[*field] = true;
  }
  for (uint32_t i = 0; i < is_wanted.size(); ++i) {
    if (is_wanted[i] && schema_.fields[i].type) wanted_.push_back(i);
  }

  stage_ = Stage::kRows;
  const std::string schema = footer_.WithoutRows();
  WireWriter out;
  out.Put(
      FrameHead{.kind = FrameHead::Kind::kSchema, .size = static_cast<uint32_t>(schema.size())});
  head_ = std::move(out).Take() + schema;
  return Step{.output = {head_}};
}

std::optional<size_t> FileScanner::FindField(const ColumnSpec& column) const {
  for (const std::string& path : FieldPaths(column)) {
    if (const auto found = by_path_.find(path); found != by_path_.end()) return found->second;
  }
  return std::nullopt;
}

absl::Status FileScanner::BeginRowGroup() {
  std::optional<RowGroup> group = RowGroup::Read(footer_.row_groups[next_group_++]);
  if (!group || group->columns.size() != schema_.chunks)
    return Damaged("a row group's columns are not those of its schema");
  if (group->rows > INT32_MAX)
    return LimitExceeded("a Parquet row group has more than the limit of 2,147,483,647 rows");
  group_ = *std::move(group);
  row_ = 0;
  chunks_.clear();
  if (group_.rows == 0) return absl::OkStatus();
  // Rows that are only counted have no pages to bear them out.
  for (size_t field = 0; field < schema_.fields.size(); ++field) {
    if (!schema_.fields[field].type) continue;
    const ColumnChunk& chunk = group_.columns[schema_.columns[field].chunk];
    if (!chunk.is_encrypted && chunk.values != group_.rows)
      return About(field, BadInput("its length is not that of its row group"));
  }
  for (const uint32_t field : wanted_) {
    MR_RETURN_IF_ERROR(About(field, CheckChunk(field)));
    const auto& [chunk, leaf] = schema_.columns[field];
    chunks_.emplace_back(field, leaf, group_.columns[chunk]);
  }
  return absl::OkStatus();
}

absl::Status FileScanner::CheckChunk(size_t field) const {
  const auto& [index, leaf] = schema_.columns[field];
  const ColumnChunk& chunk = group_.columns[index];
  if (chunk.is_encrypted) return EncryptionRefusal();
  if (chunk.is_elsewhere) return Unsupported("its values are in another file; read that one");
  if (chunk.compression == Compression::kLzo || chunk.compression == Compression::kBrotli ||
      chunk.compression > Compression::kLz4) {
    return Unsupported(
        "it is compressed with ",
        chunk.compression == Compression::kBrotli ? "Brotli" : "LZO or an unknown codec",
        "; write it with snappy, gzip, zstd or LZ4");
  }
  if (chunk.physical != leaf.physical) return Damaged("its type is not that of the schema");
  if (std::cmp_less(chunk.offset, kMagic.size()) || chunk.size < 0 ||
      std::cmp_greater(chunk.offset, footer_offset_) ||
      std::cmp_greater(chunk.size, footer_offset_ - chunk.offset))
    return Damaged("its pages lie outside the file");
  return absl::OkStatus();
}

Bounds FileScanner::FindZone(const ColumnSpec& column) const {
  constexpr Bounds kAny = {-kInfinity, kInfinity};
  const std::optional<size_t> found = FindField(column);
  if (!found) return kAny;
  const FrameParser::Field& field = schema_.fields[*found];
  const auto& [index, leaf] = schema_.columns[*found];
  // A number that is read as a date changes with its unit.
  if (!field.type || !IsNumeric(*field.type) || !IsNumeric(column.type) ||
      leaf.physical == Physical::kInt96 ||
      (column.type == Type::kDate) != (field.type == Type::kDate))
    return kAny;
  const ColumnChunk& chunk = group_.columns[index];
  const bool takes_older = chunk.min.empty() && leaf.physical < Physical::kByteArray &&
                           field.storage.kind != Storage::Kind::kUnsigned;
  const Bounds zone = {ReadStatistic(takes_older ? chunk.signed_min : chunk.min, leaf, field),
                       ReadStatistic(takes_older ? chunk.signed_max : chunk.max, leaf, field)};
  return zone.min <= zone.max ? zone : kAny;
}

void FileScanner::BeginSlice() {
  is_gathering_ = true;
  carried_bytes_ = 0;
  for (ChunkReader& chunk : chunks_) {
    chunk.DropRowsBefore(row_);
    carried_bytes_ += chunk.held_bytes();
  }
}

// It takes pages for whichever column has the fewest rows, until there are enough rows or bytes.
absl::StatusOr<FileScanner::Step> FileScanner::GatherSlice() {
  const bool is_first = rows_given_ == 0;
  const uint64_t columns = std::max<size_t>(chunks_.size(), 1);
  const size_t read_ahead =
      std::max<size_t>(kLeastReadBytes, is_first ? 0 : kParquetSliceBytes / columns);
  while (true) {
    ChunkReader* shortest = nullptr;
    uint64_t bytes = 0;
    uint64_t rows = std::max(
        {kLeastSliceRows, kSliceValues / columns, uint64_t{carried_bytes_} / kMostSharers});
    for (ChunkReader& chunk : chunks_) {
      if (shortest == nullptr || chunk.end_row() < shortest->end_row()) shortest = &chunk;
      bytes += chunk.held_bytes();
      rows = std::max(rows, chunk.first_page_rows() / kMostSharers);
    }
    if (bytes > kMaxFrameBytes)
      return LimitExceeded(
          "the Parquet file's pages pass the limit of 256 MiB for one row's columns; read fewer, "
          "or write smaller pages");
    rows = std::min(is_first ? kInferenceFrameRows : rows, kMaxFrameValues / columns);
    const uint64_t end = std::min<uint64_t>(group_.rows, row_ + rows);
    if (shortest == nullptr || shortest->end_row() >= end)
      return GiveRows(FrameHead::Kind::kSlice, end);
    if (shortest->end_row() > row_ &&
        bytes >= carried_bytes_ +
                     std::max(kParquetSliceBytes,
                              std::min<size_t>(carried_bytes_, kMaxFrameBytes / kMostSharers)))
      return GiveRows(FrameHead::Kind::kSlice, shortest->end_row());

    const absl::StatusOr<std::optional<FileRange>> read = shortest->AddPage(read_ahead);
    MR_RETURN_IF_ERROR(About(shortest->field(), read.status()));
    if (*read) return Step{*read, shortest->Room()};
    if (std::cmp_greater(shortest->end_row(), group_.rows))
      return About(shortest->field(), BadInput("it has more values than rows"));
  }
}

FileScanner::Step FileScanner::GiveRows(FrameHead::Kind kind, uint64_t end) {
  Step step{.output = {""}};
  WireWriter heads;
  heads.Put(SliceHead{static_cast<uint32_t>(end - row_), static_cast<uint32_t>(chunks_.size())});
  uint32_t page_bytes = 0;
  for (const ChunkReader& chunk : chunks_) {
    const ChunkHead head = chunk.Slice(row_, end, step.output);
    heads.Put(head);
    page_bytes += head.size;
  }
  WireWriter out;
  out.Put(FrameHead{.kind = kind, .size = static_cast<uint32_t>(heads.size() + page_bytes)});
  step.output.front() = head_ = std::move(out).Take() + std::move(heads).Take();
  rows_given_ += end - row_;
  row_ = end;
  is_gathering_ = false;
  return step;
}

absl::Status FileScanner::About(size_t field, const absl::Status& fault) const {
  if (fault.ok()) return fault;
  return Within(absl::StrCat("the column ", Quoted(schema_.fields[field].name), " is unreadable"),
                fault);
}

}  // namespace millrace::parquet
