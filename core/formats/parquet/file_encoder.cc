#include "core/formats/parquet/file_encoder.h"

#include "core/base/codecs.h"
#include "core/formats/common/output/columnar.h"
#include "core/formats/parquet/chunk_writer.h"

namespace millrace::parquet {
namespace {

// A row group ends once it has reached either.
constexpr size_t kWrittenGroupRows = 128 * kKiB;
constexpr size_t kWrittenGroupBytes = 64 * kMiB;

class FileEncoder final : public Encoder {
 public:
  explicit FileEncoder(const Schema& schema) : Encoder(schema) {
    for (size_t i = 0; i < schema.size(); ++i)
      columns_.emplace_back(schema.names()[i], schema.types()[i]);
  }

  void Begin(Messages& out) override { offset_ = out.emplace_back(kMagic).size(); }

  absl::Status Check(const RecordBatch& rows) const override {
    if (Codecs::Get() == nullptr)
      return Unsupported("Parquet is written compressed, and no codecs are loaded");
    MR_RETURN_IF_ERROR(CheckFitsColumnar(schema(), rows, "a Parquet"));
    return Encoder::Check(rows);
  }

  void End(Messages& out) override {
    if (group_rows_ > 0) WriteRowGroup(out);
    ThriftWriter root;
    root.Binary(4, "schema");
    root.I32(5, std::ssize(columns_));
    std::vector<std::string> elements = {std::move(root).Finish()};
    for (const ChunkWriter& column : columns_) elements.push_back(column.Describe());

    // Without it, readers do not trust the statistics.
    ThriftWriter order_of_type;
    order_of_type.Struct(1, {});

    ThriftWriter footer;
    footer.I32(1, 2);
    footer.List(2, ThriftType::kStruct, elements);
    footer.I64(3, total_rows_);
    footer.List(4, ThriftType::kStruct, row_groups_);
    footer.Binary(6, "millrace");
    footer.List(7, ThriftType::kStruct,
                std::vector(columns_.size(), std::move(order_of_type).Finish()));
    const std::string bytes = std::move(footer).Finish();
    WireWriter tail;
    tail.PutSize(bytes.size());
    out.push_back(absl::StrCat(bytes, std::move(tail).Take(), kMagic));
  }

 private:
  void WriteFrame(const RecordBatch& rows, size_t first, size_t count, Messages& out) override {
    size_t bytes = 0;
    for (size_t i = 0; i < columns_.size(); ++i) {
      columns_[i].Append(*rows.columns[i], first, count);
      bytes += columns_[i].gathered_bytes();
    }
    group_rows_ += count;
    if (group_rows_ >= kWrittenGroupRows || bytes >= kWrittenGroupBytes) WriteRowGroup(out);
  }

  void WriteRowGroup(Messages& out) {
    std::string& pages = out.emplace_back();
    std::vector<std::string> chunks;
    uint64_t unpacked_bytes = 0;
    for (ChunkWriter& column : columns_) {
      chunks.push_back(column.Write(offset_, pages));
      unpacked_bytes += column.unpacked_bytes();
    }
    const auto rows = static_cast<int64_t>(std::exchange(group_rows_, 0));
    ThriftWriter group;
    group.List(1, ThriftType::kStruct, chunks);
    group.I64(2, static_cast<int64_t>(unpacked_bytes));
    group.I64(3, rows);
    row_groups_.push_back(std::move(group).Finish());
    total_rows_ += rows;
    offset_ += pages.size();
  }

  std::vector<ChunkWriter> columns_;
  std::vector<std::string> row_groups_;
  uint64_t offset_ = 0;
  size_t group_rows_ = 0;
  int64_t total_rows_ = 0;
};

}  // namespace

std::unique_ptr<Encoder> CreateFileEncoder(const Schema& schema, const EncodeOptions& /*options*/) {
  return std::make_unique<FileEncoder>(schema);
}

}  // namespace millrace::parquet
