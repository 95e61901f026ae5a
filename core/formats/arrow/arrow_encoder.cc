#include <algorithm>
#include <cmath>
#include <utility>

#include "arrow_format_generated.h"
#include "core/base/text/number_text.h"
#include "core/base/text/text.h"
#include "core/base/time/calendar.h"
#include "core/formats/arrow/arrow_format.h"
#include "core/formats/common/binary/alignment.h"
#include "core/formats/common/binary/sent_dictionary.h"
#include "core/formats/common/output/columnar.h"
#include "core/formats/common/output/encoder.h"

namespace millrace {
namespace {

using flatbuffers::FlatBufferBuilder;

template <typename Header>
std::string FinishMessage(FlatBufferBuilder& builder, flatbuffers::Offset<Header> header,
                          std::string_view body = "") {
  builder.Finish(arrow::CreateMessage(builder, arrow::Version::V5,
                                      arrow::HeaderTraits<Header>::enum_value, header.Union(),
                                      std::ssize(body)));
  const size_t padding = PaddingAfter(builder.GetSize());
  WireWriter out;
  out.Reserve(sizeof(arrow::Head) + builder.GetSize() + padding + body.size());
  out.Put(arrow::Head{arrow::kMarker, static_cast<uint32_t>(builder.GetSize() + padding)});
  out.PutArray<uint8_t>({builder.GetBufferPointer(), builder.GetSize()});
  out.PutZeros(padding);
  out.PutArray<char>(body);
  return std::move(out).Take();
}

// The arrays of one record batch.
class BatchWriter {
 public:
  explicit BatchWriter(size_t rows) : rows_(rows) {}

  // Begins an array. Its other buffers must follow.
  template <typename IsPresent>
  void AddValidity(IsPresent is_present) {
    size_t nulls = 0;
    for (size_t row = 0; row < rows_; ++row) nulls += !is_present(row);
    nodes_.emplace_back(rows_, nulls);
    nulls > 0 ? AddBits(is_present) : Add<char>({});
  }

  template <typename Test>
  void AddBits(Test test) {
    std::vector<uint8_t> bits((rows_ + 7) / 8);
    for (size_t row = 0; row < rows_; ++row) bits[row / 8] |= test(row) << (row % 8);
    Add<uint8_t>(bits);
  }

  template <typename T, typename Value>
  void AddEach(Value value) {
    std::vector<T> values(rows_);
    for (size_t row = 0; row < rows_; ++row) values[row] = value(row);
    Add<T>(values);
  }

  template <typename CodeAt>
  void AddTexts(const StringDictionary& labels, CodeAt code_at) {
    AddValidity([&](size_t row) { return code_at(row) != kMissingCode; });
    std::string text;
    std::vector<uint32_t> offsets = {0};
    for (size_t row = 0; row < rows_; ++row)
      offsets.push_back(static_cast<uint32_t>(text.append(labels[code_at(row)]).size()));
    Add<uint32_t>(offsets);
    Add<char>(text);
  }

  template <typename T>
  void Add(std::span<const T> values) {
    buffers_.emplace_back(body_.size(), values.size_bytes());
    body_.PutArray(values);
    body_.PutZeros(PaddingAfter(body_.size()));
  }

  // A record batch or, given an id, a whole dictionary.
  std::string Finish(std::optional<int64_t> dictionary = std::nullopt) && {
    FlatBufferBuilder builder;
    const auto batch =
        arrow::CreateRecordBatchDirect(builder, static_cast<int64_t>(rows_), &nodes_, &buffers_);
    const std::string body = std::move(body_).Take();
    return dictionary
               ? FinishMessage(builder, arrow::CreateDictionaryBatch(builder, *dictionary, batch),
                               body)
               : FinishMessage(builder, batch, body);
  }

 private:
  size_t rows_;
  std::vector<arrow::Node> nodes_;
  std::vector<arrow::Buffer> buffers_;
  WireWriter body_;
};

// A dictionary that grows is sent whole again, since not every reader takes deltas.
class ArrowEncoder : public Encoder {
 public:
  explicit ArrowEncoder(const Schema& schema)
      : Encoder(schema),
        dictionary_bytes_(kSentDictionaryBytes /
                          std::max<size_t>(1, std::ranges::count(schema.types(), Type::kCategory))),
        categories_(schema.size()) {}

  void Begin(Messages& out) override {
    FlatBufferBuilder builder;
    out.push_back(FinishMessage(builder, DescribeSchema(builder)));
    categories_ = std::vector<Category>(schema().size());
  }

  absl::Status Check(const RecordBatch& rows) const override {
    MR_RETURN_IF_ERROR(CheckFitsColumnar(schema(), rows, "an Arrow"));
    return Encoder::Check(rows);
  }

  void End(Messages& out) override {
    WireWriter mark;
    mark.Put(arrow::Head{arrow::kMarker, 0});
    out.push_back(std::move(mark).Take());
  }

 protected:
  flatbuffers::Offset<arrow::Schema> DescribeSchema(FlatBufferBuilder& builder) const {
    std::vector<flatbuffers::Offset<arrow::Field>> fields;
    fields.reserve(schema().size());
    for (size_t i = 0; i < schema().size(); ++i) fields.push_back(DescribeField(builder, i));
    return arrow::CreateSchemaDirect(builder, arrow::ByteOrder::Little, &fields);
  }

  void WriteFrame(const RecordBatch& rows, size_t first, size_t count, Messages& out) override {
    BatchWriter batch(count);
    for (size_t i = 0; i < schema().size(); ++i) {
      const Column& column = *rows.columns[i];
      const Type type = schema().types()[i];
      if (type == Type::kText) {
        batch.AddTexts(*column.labels, [&](size_t row) { return column.codes[first + row]; });
      } else if (type == Type::kCategory) {
        const std::span<const uint32_t> places = EncodeCategory(i, column, first, count, out);
        batch.AddValidity([&](size_t row) { return places[row] != UINT32_MAX; });
        batch.AddEach<uint32_t>(
            [&](size_t row) { return places[row] != UINT32_MAX ? places[row] : 0; });
      } else if (column.is_integer()) {
        batch.AddValidity([&](size_t row) { return column.Has(first + row); });
        type == Type::kInteger ? batch.Add(std::span(column.integers).subspan(first, count))
                               : batch.Add(std::span(column.huge_integers).subspan(first, count));
      } else {
        AddNumbers(type, std::span(column.numbers).subspan(first, count), batch);
      }
    }
    out.push_back(std::move(batch).Finish());
  }

 private:
  struct Category {
    SentDictionary sent;
    DictionaryWatch source;
    bool announced = false;
  };

  flatbuffers::Offset<arrow::Field> DescribeField(FlatBufferBuilder& builder, size_t column) const {
    using arrow::DataType;
    const Type type = schema().types()[column];
    DataType kind = type == Type::kBool ? DataType::Bool : DataType::Utf8;
    flatbuffers::Offset<void> details;
    if (type == Type::kNumber) {
      kind = DataType::Float;
      details = arrow::CreateFloat(builder, arrow::Precision::Double).Union();
    } else if (type == Type::kInteger) {
      kind = DataType::Int;
      details = arrow::CreateInt(builder, 64, true).Union();
    } else if (type == Type::kHugeInt) {
      kind = DataType::Decimal;
      details = arrow::CreateDecimal(builder, kDecimalDigits, /*scale=*/0).Union();
    } else if (type == Type::kDate) {
      kind = DataType::Timestamp;
      details = arrow::CreateTimestampDirect(builder, arrow::TimeUnit::Microsecond, "UTC").Union();
    } else {
      details = arrow::CreateBare(builder).Union();
    }
    flatbuffers::Offset<arrow::DictionaryEncoding> dictionary;
    if (type == Type::kCategory)
      dictionary = arrow::CreateDictionaryEncoding(builder, static_cast<int64_t>(column),
                                                   arrow::CreateInt(builder, 32, true));
    const auto name = builder.CreateString(schema().names()[column]);
    const auto children = builder.CreateVector(std::vector<flatbuffers::Offset<arrow::Field>>());
    return arrow::CreateField(builder, name, /*nullable=*/true, kind, details, dictionary,
                              children);
  }

  static void AddNumbers(Type type, std::span<const double> numbers, BatchWriter& batch) {
    batch.AddValidity([&](size_t row) { return !IsMissing(numbers[row]); });
    if (type == Type::kNumber) return batch.Add(numbers);
    if (type == Type::kBool) return batch.AddBits([&](size_t row) { return numbers[row] == 1; });
    batch.AddEach<int64_t>(
        [&](size_t row) { return IsMissing(numbers[row]) ? 0 : Microseconds(numbers[row]); });
  }

  // Takes all of the rows' labels at once if they are few, so that a table has one dictionary.
  std::span<const uint32_t> EncodeCategory(size_t index, const Column& column, size_t first,
                                           size_t count, Messages& out) {
    Category& category = categories_[index];
    const StringDictionary& source = *column.labels;
    if (source.MemoryBytes() > dictionary_bytes_) {
      category = {};
    } else if (category.source.Changed(column.labels)) {
      const StringDictionary& held = category.sent.labels();
      const bool mostly_unused =
          held.size() > (2 * source.size()) + 64 || held.MemoryBytes() > dictionary_bytes_;
      if (mostly_unused) category = {.source = category.source};
      for (uint32_t code = 1; code < source.size(); ++code)
        category.sent.labels().Intern(source[code]);
    }
    const std::span<const uint32_t> places = category.sent.Encode(column, first, count);
    const StringDictionary& labels = category.sent.labels();
    const bool grew = category.sent.TakeFirstUnsent() < labels.size();
    if (!std::exchange(category.announced, true) || grew) {
      BatchWriter dictionary(labels.size() - 1);
      dictionary.AddTexts(labels, [](size_t row) { return static_cast<uint32_t>(row + 1); });
      out.push_back(std::move(dictionary).Finish(index));
    }
    return places;
  }

  size_t dictionary_bytes_;  // For each category.
  std::vector<Category> categories_;
};

// A file cannot replace a dictionary, and so has categories as plain text.
Schema WithoutCategories(const Schema& schema) {
  Schema plain;
  for (size_t i = 0; i < schema.size(); ++i)
    plain.Add(schema.names()[i], IsString(schema.types()[i]) ? Type::kText : schema.types()[i])
        .IgnoreError();
  return plain;
}

// A stream, between a magic word and a footer that lists its batches.
class FeatherEncoder final : public ArrowEncoder {
 public:
  explicit FeatherEncoder(const Schema& schema) : ArrowEncoder(WithoutCategories(schema)) {}

  void Begin(Messages& out) override {
    out.emplace_back(arrow::kFileMagic).resize(kSectionAlignment);
    ArrowEncoder::Begin(out);
    offset_ = kSectionAlignment + std::ssize(out.back());
  }

  void End(Messages& out) override {
    ArrowEncoder::End(out);
    FlatBufferBuilder builder;
    const std::vector<arrow::Block> dictionaries;
    builder.Finish(arrow::CreateFooterDirect(builder, arrow::Version::V5, DescribeSchema(builder),
                                             &dictionaries, &batches_));
    WireWriter footer;
    footer.PutArray<uint8_t>({builder.GetBufferPointer(), builder.GetSize()});
    footer.PutSize(builder.GetSize());
    footer.PutArray<char>(arrow::kFileMagic);
    out.push_back(std::move(footer).Take());
  }

 private:
  void WriteFrame(const RecordBatch& rows, size_t first, size_t count, Messages& out) override {
    ArrowEncoder::WriteFrame(rows, first, count, out);
    const std::string& message = out.back();
    const auto metadata = static_cast<int32_t>(sizeof(arrow::Head) +
                                               LoadAs<arrow::Head>(message.data()).metadata_length);
    batches_.emplace_back(offset_, metadata, std::ssize(message) - metadata);
    offset_ += std::ssize(message);
  }

  int64_t offset_ = 0;
  std::vector<arrow::Block> batches_;
};

}  // namespace

std::unique_ptr<Encoder> CreateArrowEncoder(const Schema& schema,
                                            const EncodeOptions& /*options*/) {
  return std::make_unique<ArrowEncoder>(schema);
}

std::unique_ptr<Encoder> CreateFeatherEncoder(const Schema& schema,
                                              const EncodeOptions& /*options*/) {
  return std::make_unique<FeatherEncoder>(schema);
}

}  // namespace millrace
