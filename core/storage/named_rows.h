// Rows that are saved with the names and types of their columns, so that they can be loaded after a
// stream has gained a field, or one has gained its type. These bytes are stored.

#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/base/wire.h"
#include "core/vector/record_batch.h"

namespace millrace {

struct NamedColumn {
  std::string name;
  Type type = Type::kNumber;
  bool is_field = false;  // It is a stream's own. If that was not saved, it had no values.
};

using NamedColumns = std::vector<NamedColumn>;

NamedColumns FieldsOf(const Schema& schema);
std::vector<Type> TypesOf(const NamedColumns& columns);

// A u32 count, and for each column its name and the name of its type, as texts.
void SaveColumnNames(const NamedColumns& columns, WireWriter& out);
NamedColumns LoadColumnNames(WireReader& in);

// Where column `index` of `wanted` is among `saved`. Nothing if it is not, or there is no telling.
std::optional<size_t> FindSavedColumn(const NamedColumns& wanted, size_t index,
                                      const NamedColumns& saved);

// Those names, and then what RecordBatch::Save() writes.
void SaveNamedRows(const NamedColumns& columns, const RecordBatch& rows, WireWriter& out);

// It fails `in` unless they are `count` rows, and no value would be lost or made up.
RecordBatch LoadNamedRows(WireReader& in, const NamedColumns& columns, size_t count);

// The same for keys from EncodeRowKey(), whose parts go by their places.
void SaveKeys(std::span<const Type> types, std::span<const std::string_view> keys, WireWriter& out);
std::vector<std::string> LoadKeys(WireReader& in, std::span<const Type> types, size_t count);

}  // namespace millrace
