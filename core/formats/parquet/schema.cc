#include "core/formats/parquet/schema.h"

#include "core/base/text/text.h"
#include "core/formats/common/json_path.h"

namespace millrace::parquet {
namespace {

using Field = FrameParser::Field;

constexpr int kDeepestSchema = 100;
constexpr int64_t kLargestScale = 1000;

uint32_t PlainWidth(const SchemaElement& element) {
  constexpr uint32_t kWidths[] = {0, 4, 8, 12, 4, 8, 0};
  return element.physical == Physical::kFixedByteArray
             ? static_cast<uint32_t>(element.length)
             : kWidths[static_cast<size_t>(*element.physical)];
}

void ChooseText(Leaf::Conversion conversion, Leaf& leaf, Field& field) {
  leaf.conversion = conversion;
  field.type = Type::kText;
  field.storage = {Storage::Kind::kOffsets, sizeof(uint32_t)};
}

void ChooseDecimal(const SchemaElement& element, Leaf& leaf, Field& field) {
  constexpr int64_t kInt64Digits = 18;
  constexpr int64_t kInt128Digits = 38;
  if (element.scale < -kLargestScale || element.scale > kLargestScale) return;
  if (leaf.physical >= Physical::kByteArray) {
    leaf.conversion = Leaf::Conversion::kBigEndian;
    field.storage = {Storage::Kind::kSigned,
                     static_cast<uint8_t>(element.precision <= kInt128Digits ? 16 : 32)};
  }
  field.storage.exponent = static_cast<int32_t>(-element.scale);
  field.type = Type::kNumber;
  if (element.scale == 0 && element.precision <= kInt128Digits)
    field.type = element.precision <= kInt64Digits ? Type::kInteger : Type::kHugeInt;
}

void ChooseForInteger(const SchemaElement& element, Leaf& leaf, Field& field) {
  field.storage = {element.is_signed ? Storage::Kind::kSigned : Storage::Kind::kUnsigned,
                   static_cast<uint8_t>(leaf.width)};
  const bool has_time_unit = element.scale == 3 || element.scale == 6 || element.scale == 9;
  switch (element.logical) {
    case Logical::kNull:
      field.type = Type::kNumber;
      field.storage = {};
      return;
    case Logical::kDecimal: return ChooseDecimal(element, leaf, field);
    case Logical::kDate:
      field.type = Type::kDate;
      field.trait = Schema::Trait::kDays;
      field.storage.counts_days = true;
      return;
    case Logical::kTimestamp:
      if (!has_time_unit) return;
      field.type = Type::kDate;
      field.trait = element.is_utc ? Schema::Trait::kNone : Schema::Trait::kClocks;
      field.storage.exponent = static_cast<int32_t>(3 - element.scale);
      return;
    case Logical::kTime:
      leaf.scale = static_cast<uint8_t>(element.scale);
      if (has_time_unit) ChooseText(Leaf::Conversion::kTimeOfDay, leaf, field);
      return;
    default: field.type = field.storage.fits_int64() ? Type::kInteger : Type::kHugeInt;
  }
}

void ChooseForBytes(const SchemaElement& element, Leaf& leaf, Field& field) {
  constexpr uint32_t kUuidBytes = 16;
  using enum Leaf::Conversion;
  switch (element.logical) {
    case Logical::kDecimal: return ChooseDecimal(element, leaf, field);
    case Logical::kString:
    case Logical::kEnum:
    case Logical::kJson: return ChooseText(leaf.width == 0 ? kNone : kBinary, leaf, field);
    case Logical::kNone: return ChooseText(kBinary, leaf, field);
    case Logical::kUuid:
      if (leaf.width == kUuidBytes) ChooseText(kUuid, leaf, field);
      return;
    case Logical::kFloat16:
      field.storage = {Storage::Kind::kFloat, sizeof(uint16_t)};
      if (leaf.width == field.storage.width) field.type = Type::kNumber;
      return;
    default: return;
  }
}

// Gives `field` a type if it can be read.
void ChooseType(const SchemaElement& element, Leaf& leaf, Field& field) {
  switch (leaf.physical) {
    case Physical::kBoolean:
      field.type = Type::kBool;
      field.storage = {Storage::Kind::kUnsigned, 1};
      return;
    case Physical::kInt96:
      leaf.conversion = Leaf::Conversion::kInt96;
      field.type = Type::kDate;
      field.trait = Schema::Trait::kClocks;
      field.storage = {.kind = Storage::Kind::kSigned, .width = sizeof(int64_t), .exponent = -3};
      return;
    case Physical::kFloat:
    case Physical::kDouble:
      field.type = Type::kNumber;
      field.storage = {Storage::Kind::kFloat, static_cast<uint8_t>(leaf.width)};
      return;
    case Physical::kInt32:
    case Physical::kInt64: return ChooseForInteger(element, leaf, field);
    default: return ChooseForBytes(element, leaf, field);
  }
}

class SchemaWalker {
 public:
  explicit SchemaWalker(std::span<const SchemaElement> elements) : rest_(elements) {}

  // `path` is that of the parent, if a path can reach its fields.
  absl::Status Walk(int64_t children, const std::optional<std::string>& path, int level,
                    int depth) {
    if (depth > kDeepestSchema)
      return LimitExceeded("a Parquet schema is nested deeper than the limit of 100");
    for (; children > 0; --children) {
      if (rest_.empty()) return Damaged("its schema is cut short");
      const SchemaElement& element = rest_.front();
      rest_ = rest_.subspan(1);
      const bool is_leaf = element.children <= 0 && element.physical;
      const int own_level = level + (element.repetition != Repetition::kRequired);
      std::optional<std::string> inner;
      if (path) {
        MR_RETURN_IF_ERROR(AddField(element, *path, is_leaf, own_level));
        if (schema.fields.back().has_fields) inner = schema.fields.back().path;
      }
      schema.chunks += is_leaf;
      MR_RETURN_IF_ERROR(Walk(element.children, inner, own_level, depth + 1));
    }
    return absl::OkStatus();
  }

  FileSchema schema;

 private:
  absl::Status AddField(const SchemaElement& element, std::string_view parent_path, bool is_leaf,
                        int level) {
    name_bytes_ += parent_path.size() + element.name.size() + 1;
    if (name_bytes_ > kMaxSchemaBytes)
      return LimitExceeded("a schema's names pass the limit of 4 MiB");
    const std::string name = Excerpt(element.name, kMaxSchemaBytes);
    Field& field = schema.fields.emplace_back();
    Leaf& leaf = schema.columns.emplace_back(schema.chunks).leaf;
    field.path = AppendKey(parent_path, name);
    field.name = parent_path.empty() ? name : field.path;

    const bool is_repeated = element.repetition > Repetition::kOptional ||
                             (!is_leaf && element.logical != Logical::kNone);
    field.has_fields = !is_leaf && !is_repeated;
    field.described = is_repeated ? "a list, map or variant" : "a struct";
    if (!is_leaf || is_repeated) return absl::OkStatus();

    const bool has_length =
        element.length > 0 && std::cmp_less_equal(element.length, kMaxRecordBytes);
    if (element.physical > Physical::kFixedByteArray ||
        (element.physical == Physical::kFixedByteArray && !has_length))
      return Damaged(absl::StrCat("the column ", Quoted(field.name), " has no known type"));
    leaf = {.width = PlainWidth(element),
            .physical = *element.physical,
            .full_level = static_cast<uint8_t>(level)};
    ChooseType(element, leaf, field);
    field.described = field.type ? absl::StrCat("of the type ", TypeName(*field.type))
                                 : "of a type such as an interval";
    return absl::OkStatus();
  }

  std::span<const SchemaElement> rest_;
  size_t name_bytes_ = 0;
};

}  // namespace

absl::StatusOr<FileSchema> FileSchema::Read(const Footer& footer) {
  if (footer.schema.size() > kMaxSchemaElements)
    return LimitExceeded("a Parquet schema has more than the limit of 100,000 fields");
  SchemaWalker walker(std::span(footer.schema).subspan(1));
  MR_RETURN_IF_ERROR(walker.Walk(footer.schema.front().children, "", 0, 0));
  KeepNamesApart(walker.schema.fields);
  return std::move(walker.schema);
}

}  // namespace millrace::parquet
