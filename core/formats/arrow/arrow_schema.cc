#include "core/formats/arrow/arrow_schema.h"

#include <bit>
#include <utility>

#include "arrow_format_generated.h"
#include "core/base/text/text.h"

namespace millrace {
namespace {

using arrow::DataType;

// A float64 is zero or infinite well before a decimal's scale reaches this.
constexpr int kLargestScale = 1000;

std::optional<Storage> IntegerStorage(int bits, bool is_signed, int most_bits) {
  if (bits < 8 || bits > most_bits || !std::has_single_bit(static_cast<unsigned>(bits)))
    return std::nullopt;
  return Storage{is_signed ? Storage::Kind::kSigned : Storage::Kind::kUnsigned,
                 static_cast<uint8_t>(bits / 8)};
}

// Fills in the type and storage of a field that can be read.
void ChooseStorage(const arrow::Field& field, FrameParser::Field& out) {
  using enum Storage::Kind;
  const auto choose = [&](Type type, std::optional<Storage> storage, int exponent = 0) {
    if (!storage) return;
    out.type = type;
    out.storage = *storage;
    out.storage.exponent = exponent;
  };
  if (const arrow::Int* integer = field.type_as_Int()) {
    choose(Type::kNumber, IntegerStorage(integer->bits(), integer->is_signed(), 128));
  } else if (const arrow::Float* real = field.type_as_Float()) {
    const auto precision = static_cast<unsigned>(real->precision());
    if (precision <= 2)
      choose(Type::kNumber, Storage{kFloat, static_cast<uint8_t>(2 << precision)});
  } else if (const arrow::Decimal* decimal = field.type_as_Decimal()) {
    if (decimal->scale() >= -kLargestScale && decimal->scale() <= kLargestScale)
      choose(Type::kNumber, IntegerStorage(decimal->bits(), true, 256), -decimal->scale());
  } else if (const arrow::Date* date = field.type_as_Date()) {
    if (date->unit() == arrow::DateUnit::Day)
      choose(Type::kDate, Storage{kSigned, 4, /*counts_days=*/true});
    if (date->unit() == arrow::DateUnit::Millisecond) choose(Type::kDate, Storage{kSigned, 8});
  } else if (const arrow::Timestamp* time = field.type_as_Timestamp()) {
    const auto unit = static_cast<int>(time->unit());
    if (unit >= 0 && unit <= 3) choose(Type::kDate, Storage{kSigned, 8}, 3 - (3 * unit));
  } else if (const arrow::Duration* duration = field.type_as_Duration()) {
    const auto unit = static_cast<int>(duration->unit());
    if (unit >= 0 && unit <= 3) choose(Type::kNumber, Storage{kSigned, 8}, 3 - (3 * unit));
  }
  const Type text = field.dictionary() != nullptr ? Type::kCategory : Type::kText;
  switch (field.type_type()) {
    case DataType::Null: return choose(Type::kNumber, Storage{kNull});
    case DataType::Bool: return choose(Type::kBool, Storage{kBits});
    case DataType::Utf8: return choose(text, Storage{kOffsets, 4});
    case DataType::LargeUtf8: return choose(text, Storage{kOffsets, 8});
    case DataType::Utf8View: return choose(text, Storage{kViews, 16});
    default: return;
  }
}

class SchemaWalker {
 public:
  explicit SchemaWalker(bool unions_have_bitmaps) : unions_have_bitmaps_(unions_have_bitmaps) {}

  // `path` is that of the parent, if a path can reach its fields. The verifier has bounded the
  // depth.
  absl::Status Walk(const flatbuffers::Vector<flatbuffers::Offset<arrow::Field>>* fields,
                    std::optional<size_t> parent, const std::optional<std::string>& path) {
    if (fields == nullptr) return absl::OkStatus();
    for (const arrow::Field* field : *fields) {
      const size_t index = schema.arrays.size();
      MR_ASSIGN_OR_RETURN(ArrowSchema::Array array, Describe(*field));
      array.parent = parent;
      schema.arrays.push_back(array);
      std::optional<std::string> inner;
      if (path) {
        MR_RETURN_IF_ERROR(AddField(*field, *path, index));
        if (schema.fields.back().has_fields) inner = schema.fields.back().path;
      }
      // The children of a dictionary's values are in its own batches.
      if (!array.dictionary) MR_RETURN_IF_ERROR(Walk(field->children(), index, inner));
    }
    return absl::OkStatus();
  }

  ArrowSchema schema;

 private:
  absl::StatusOr<ArrowSchema::Array> Describe(const arrow::Field& field) const {
    if (const arrow::DictionaryEncoding* encoding = field.dictionary()) {
      const arrow::Int* index = encoding->index();
      std::optional<Storage> indices = index == nullptr
                                           ? IntegerStorage(32, true, 64)
                                           : IntegerStorage(index->bits(), index->is_signed(), 64);
      if (!indices)
        return BadInput("the schema is damaged: a dictionary's indices have no known width");
      indices->coded = true;
      return ArrowSchema::Array{.buffers = 2, .dictionary = encoding->id(), .indices = *indices};
    }
    using enum DataType;
    const DataType type = field.type_type();
    switch (type) {
      case Null:
      case RunEndEncoded: return ArrowSchema::Array{0};
      case Struct:
      case FixedSizeList: return ArrowSchema::Array{1};
      case BinaryView:
      case Utf8View: return ArrowSchema::Array{.buffers = 2, .variadic = true};
      case Binary:
      case Utf8:
      case LargeBinary:
      case LargeUtf8:
      case ListView:
      case LargeListView: return ArrowSchema::Array{3};
      case Union: {
        const arrow::Union* choice = field.type_as_Union();
        const bool dense = choice != nullptr && choice->mode() == arrow::UnionMode::Dense;
        return ArrowSchema::Array{1U + dense + unions_have_bitmaps_};
      }
      default:
        if (type != NONE && type <= MAX) return ArrowSchema::Array{2};
        return Unsupported("the column ", Quoted(flatbuffers::GetStringView(field.name())),
                           " has an Arrow type that is not known, and so cannot be skipped");
    }
  }

  absl::Status AddField(const arrow::Field& field, std::string_view parent_path, size_t array) {
    const std::string_view given = flatbuffers::GetStringView(field.name());
    // Fields can share one name's bytes, so the metadata's length does not bound this.
    name_bytes_ += parent_path.size() + given.size() + 1;
    if (name_bytes_ > kMaxSchemaBytes)
      return LimitExceeded("a schema's names pass the limit of 4 MiB");
    const std::string name = Excerpt(given, kMaxSchemaBytes);
    FrameParser::Field& out = schema.fields.emplace_back();
    out.path = AppendKey(parent_path, name);
    out.name = parent_path.empty() ? name : out.path;
    out.described = absl::StrCat("Arrow's ", arrow::EnumNameDataType(field.type_type()));
    out.has_fields = field.type_type() == DataType::Struct && field.dictionary() == nullptr;
    ChooseStorage(field, out);
    schema.field_arrays.push_back(array);
    return absl::OkStatus();
  }

  bool unions_have_bitmaps_;
  size_t name_bytes_ = 0;
};

}  // namespace

absl::StatusOr<ArrowSchema> ArrowSchema::Read(const arrow::Schema& schema,
                                              bool unions_have_bitmaps) {
  if (schema.byte_order() != arrow::ByteOrder::Little)
    return Unsupported("the Arrow data is big-endian; write it little-endian");
  SchemaWalker walker(unions_have_bitmaps);
  MR_RETURN_IF_ERROR(walker.Walk(schema.fields(), std::nullopt, ""));
  KeepNamesApart(walker.schema.fields);
  return std::move(walker.schema);
}

}  // namespace millrace
