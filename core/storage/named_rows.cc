#include "core/storage/named_rows.h"

#include <algorithm>

#include "core/vector/row_key.h"

namespace millrace {
namespace {

bool IsAllMissing(const Column& column) {
  for (size_t row = 0; row < column.size(); ++row) {
    if (column.Has(row)) return false;
  }
  return true;
}

NamedColumns Unnamed(std::span<const Type> types) {
  NamedColumns columns;
  for (const Type type : types) columns.push_back({.type = type});
  return columns;
}

}  // namespace

NamedColumns FieldsOf(const Schema& schema) {
  NamedColumns fields;
  for (size_t i = 0; i < schema.size(); ++i)
    fields.push_back({schema.names()[i], schema.types()[i], true});
  return fields;
}

std::vector<Type> TypesOf(const NamedColumns& columns) {
  std::vector<Type> types(columns.size());
  std::ranges::transform(columns, types.begin(), &NamedColumn::type);
  return types;
}

void SaveColumnNames(const NamedColumns& columns, WireWriter& out) {
  out.PutSize(columns.size());
  for (const NamedColumn& column : columns) {
    out.PutText(column.name);
    out.PutText(TypeName(column.type));
  }
}

NamedColumns LoadColumnNames(WireReader& in) {
  NamedColumns columns;
  for (size_t left = in.GetSize(); left > 0 && in.ok(); --left) {
    const std::string_view name = in.GetText();
    const std::string_view type = in.GetText();
    in.Require(std::ranges::count(kTypeNames, type) > 0);
    if (in.ok()) columns.push_back({std::string(name), TypeNamed(type)});
  }
  return columns;
}

std::optional<size_t> FindSavedColumn(const NamedColumns& wanted, size_t index,
                                      const NamedColumns& saved) {
  constexpr auto kName = &NamedColumn::name;
  if (std::ranges::equal(wanted, saved, {}, kName, kName)) return index;
  const std::string& name = wanted[index].name;
  if (std::ranges::count(wanted, name, kName) != 1 || std::ranges::count(saved, name, kName) != 1)
    return std::nullopt;
  return std::ranges::find(saved, name, kName) - saved.begin();
}

void SaveNamedRows(const NamedColumns& columns, const RecordBatch& rows, WireWriter& out) {
  SaveColumnNames(columns, out);
  rows.Save(out);
}

RecordBatch LoadNamedRows(WireReader& in, const NamedColumns& columns, size_t count) {
  const NamedColumns saved = LoadColumnNames(in);
  const RecordBatch stored = RecordBatch::Load(in, TypesOf(saved));
  in.Require(saved.empty() || stored.rows() == count);
  RecordBatch rows(TypesOf(columns));
  for (size_t i = 0; i < columns.size() && count > 0 && in.ok(); ++i) {
    const std::optional<size_t> place = FindSavedColumn(columns, i, saved);
    if (place && stored.columns[*place]->physical == rows.columns[i]->physical) {
      rows.columns[i] = stored.columns[*place];
      continue;
    }
    in.Require(place ? IsAllMissing(*stored.columns[*place])
                     : columns[i].is_field &&
                           std::ranges::count(saved, columns[i].name, &NamedColumn::name) == 0);
    rows.columns[i]->Resize(count);
  }
  return in.ok() ? rows : RecordBatch(TypesOf(columns));
}

void SaveKeys(std::span<const Type> types, std::span<const std::string_view> keys,
              WireWriter& out) {
  const RecordBatch rows(types);
  for (const std::string_view key : keys) DecodeRowKey(key, rows.columns);
  SaveNamedRows(Unnamed(types), rows, out);
}

std::vector<std::string> LoadKeys(WireReader& in, std::span<const Type> types, size_t count) {
  const RecordBatch rows = LoadNamedRows(in, Unnamed(types), count);
  std::vector<Vector> parts;
  for (const auto& column : rows.columns) parts.push_back(column->From(0));
  std::vector<std::string> keys(in.ok() ? count : 0);
  for (size_t row = 0; row < keys.size(); ++row) EncodeRowKey(parts, row, keys[row]);
  return keys;
}

}  // namespace millrace
