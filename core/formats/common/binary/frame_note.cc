#include "core/formats/common/binary/frame_note.h"

#include <utility>

namespace millrace {

bool FieldType::Suits(Type column) const {
  if (storage.kind == Storage::Kind::kNull) return true;
  if (IsString(column)) return IsString(type) || (is_plain_number() && storage.is_whole());
  return type == column || is_plain_number() || (column == Type::kNumber && !IsString(type));
}

void DescribedField::Save(WireWriter& out) const {
  out.PutText(name);
  out.PutText(path == name ? "" : path);
  out.Put(array);
  out.Put(holds.has_value());
  if (!holds) return;
  out.Put(holds->type);
  out.Put(holds->storage);
  out.Put(holds->trait);
}

std::vector<DescribedField> DescribedField::LoadAll(std::string_view description) {
  std::vector<DescribedField> fields;
  for (WireReader in(description); !in.done();) {
    DescribedField field = {.name = in.GetText(), .path = in.GetText(), .array = in.GetSize()};
    if (field.path.empty()) field.path = field.name;
    if (in.Get<bool>()) field.holds = {in.Get<Type>(), in.Get<Storage>(), in.Get<Schema::Trait>()};
    fields.push_back(field);
  }
  return fields;
}

std::string FrameNote::Write() const {
  WireWriter out;
  out.Put(description.has_value());
  if (description) out.PutText(*description);
  for (const FrameArray& array : arrays) {
    out.Put(array.field.type);
    out.Put(array.field.storage);
    array.layout.Save(out);
    array.packing.Save(out);
  }
  return std::move(out).Take();
}

FrameNote FrameNote::Read(std::string_view note) {
  WireReader in(note);
  FrameNote read;
  if (in.Get<bool>()) read.description = in.GetText();
  while (!in.done())
    read.arrays.push_back(
        {{in.Get<Type>(), in.Get<Storage>()}, ArrayLayout::Load(in), ArrayPacking::Load(in)});
  return read;
}

std::vector<std::string> FieldPaths(const ColumnSpec& column) {
  std::vector<std::string> paths;
  paths.reserve(column.paths.size());
  for (const JsonPath& path : column.paths) paths.push_back(AppendSteps("", path.steps));
  return paths;
}

}  // namespace millrace
