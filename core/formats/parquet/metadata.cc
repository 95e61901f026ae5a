#include "core/formats/parquet/metadata.h"

#include "core/formats/parquet/thrift.h"

namespace millrace::parquet {
namespace {

// A number that the enum's type cannot hold becomes one that it has no name for.
template <typename Enum>
Enum GetEnum(ThriftReader& in) {
  return static_cast<Enum>(std::min<uint64_t>(in.Integer(), UINT8_MAX));
}

void ReadLogicalType(ThriftReader& in, SchemaElement& element) {
  in.Struct([&](int kind) {
    element.logical = static_cast<Logical>(kind);
    const bool is_time =
        element.logical == Logical::kTime || element.logical == Logical::kTimestamp;
    in.Struct([&](int id) {
      if (element.logical == Logical::kDecimal && id == 1) element.scale = in.Integer();
      if (element.logical == Logical::kDecimal && id == 2) element.precision = in.Integer();
      if (element.logical == Logical::kInteger && id == 2) element.is_signed = in.Bool();
      if (is_time && id == 1) element.is_utc = in.Bool();
      if (is_time && id == 2) in.Struct([&](int unit) { element.scale = 3 * unit; });
    });
  });
}

// For a file from before logical types.
void AdoptConvertedType(uint64_t converted, SchemaElement& element) {
  using enum Logical;
  constexpr Logical kMeanings[] = {kString,  kMap,     kMap,     kList,      kEnum,      kDecimal,
                                   kDate,    kTime,    kTime,    kTimestamp, kTimestamp, kInteger,
                                   kInteger, kInteger, kInteger, kInteger,   kInteger,   kInteger,
                                   kInteger, kJson,    kNone,    kInterval};
  constexpr uint64_t kFirstSigned = 15;
  if (converted >= std::size(kMeanings)) return;
  element.logical = kMeanings[converted];
  if (element.logical == kTime || element.logical == kTimestamp)
    element.scale = converted % 2 == 1 ? 3 : 6;
  if (element.logical == kInteger) element.is_signed = converted >= kFirstSigned;
}

SchemaElement ReadSchemaElement(ThriftReader& in) {
  SchemaElement element;
  in.Struct([&](int id) {
    switch (id) {
      case 1: element.physical = GetEnum<Physical>(in); break;
      case 2: element.length = in.Integer(); break;
      case 3: element.repetition = GetEnum<Repetition>(in); break;
      case 4: element.name = in.Binary(); break;
      case 5: element.children = in.Integer(); break;
      case 6: AdoptConvertedType(in.Integer(), element); break;
      case 7:
      case 8:
        if (element.logical == Logical::kDecimal)
          (id == 7 ? element.scale : element.precision) = in.Integer();
        break;
      case 10: ReadLogicalType(in, element); break;
      default: break;
    }
  });
  return element;
}

void ReadColumnMetadata(ThriftReader& in, ColumnChunk& chunk) {
  int64_t dictionary_offset = 0;
  const auto read_statistic = [&](int id) {
    if (id == 1) chunk.signed_max = in.Binary();
    if (id == 2) chunk.signed_min = in.Binary();
    if (id == 5) chunk.max = in.Binary();
    if (id == 6) chunk.min = in.Binary();
  };
  in.Struct([&](int id) {
    switch (id) {
      case 1: chunk.physical = GetEnum<Physical>(in); break;
      case 4: chunk.compression = GetEnum<Compression>(in); break;
      case 5: chunk.values = in.Integer(); break;
      case 7: chunk.size = in.Integer(); break;
      case 9: chunk.offset = in.Integer(); break;
      case 11: dictionary_offset = in.Integer(); break;
      case 12: in.Struct(read_statistic); break;
      default: break;
    }
  });
  // Some writers say 0 for none.
  if (dictionary_offset > 0 && dictionary_offset < chunk.offset) chunk.offset = dictionary_offset;
}

}  // namespace

std::optional<Footer> Footer::Read(std::string_view bytes) {
  Footer footer;
  ThriftReader in(bytes);
  bool is_signed = false;
  in.Struct([&](int id) {
    if (id == 2) {
      const size_t start = bytes.size() - in.remaining();
      in.List([&] {
        if (footer.schema.size() <= kMaxSchemaElements)
          footer.schema.push_back(ReadSchemaElement(in));
      });
      footer.schema_bytes = bytes.substr(start, bytes.size() - in.remaining() - start);
    }
    if (id == 3) footer.rows = in.Integer();
    if (id == 4) in.List([&] { footer.row_groups.push_back(in.Raw()); });
    is_signed |= id == 8;  // Some columns are encrypted, and a signature follows.
  });
  if (!in.ok() || (in.remaining() > 0 && !is_signed) || footer.schema.empty()) return std::nullopt;
  return footer;
}

std::string Footer::WithoutRows() const {
  ThriftWriter out;
  out.Raw(2, ThriftType::kList, schema_bytes);
  return std::move(out).Finish();
}

std::optional<RowGroup> RowGroup::Read(std::string_view bytes) {
  RowGroup group;
  ThriftReader in(bytes);
  const auto read_chunk = [&] {
    if (group.columns.size() > kMaxSchemaElements) return;
    ColumnChunk& chunk = group.columns.emplace_back();
    in.Struct([&](int id) {
      if (id == 1) chunk.is_elsewhere = !in.Binary().empty();
      if (id == 3) ReadColumnMetadata(in, chunk);
      chunk.is_encrypted |= id == 8;
    });
  };
  in.Struct([&](int id) {
    if (id == 1) in.List(read_chunk);
    if (id == 3) group.rows = in.Integer();
  });
  return in.ok() && group.rows >= 0 ? std::optional(std::move(group)) : std::nullopt;
}

std::optional<PageHeader> PageHeader::Read(std::string_view bytes) {
  PageHeader header;
  ThriftReader in(bytes);
  bool is_sound = true;
  const auto get_size = [&] {
    const int64_t size = in.Integer();
    is_sound &= size >= 0 && size <= INT32_MAX;
    return static_cast<uint32_t>(size);
  };
  const auto read_details = [&](int id) {
    if (id == 1) header.values = get_size();
    if (id == 2) header.encoding = GetEnum<Encoding>(in);
    if (id == 3 && header.type == PageType::kData) header.level_encoding = GetEnum<Encoding>(in);
  };
  const auto read_details_of_v2 = [&](int id) {
    if (id == 1) header.values = get_size();
    if (id == 4) header.encoding = GetEnum<Encoding>(in);
    if (id == 5) header.definition_bytes = get_size();
    if (id == 6) header.repetition_bytes = get_size();
    if (id == 7) header.is_compressed = in.Bool();
  };
  bool has_size = false;
  in.Struct([&](int id) {
    if (id == 1) header.type = GetEnum<PageType>(in);
    if (id == 2) header.unpacked_bytes = get_size();
    if (id == 3) header.packed_bytes = get_size();
    if (id == 4) header.checksum = static_cast<uint32_t>(in.Integer());
    if (id == 5 || id == 7) in.Struct(read_details);
    if (id == 8) in.Struct(read_details_of_v2);
    has_size |= id == 3;
  });
  header.header_bytes = bytes.size() - in.remaining();
  return in.ok() && is_sound && has_size ? std::optional(header) : std::nullopt;
}

}  // namespace millrace::parquet
