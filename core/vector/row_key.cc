#include "core/vector/row_key.h"

#include <algorithm>

namespace millrace {
namespace {

template <typename T>
void AppendBytes(const T& value, std::string& key) {
  key.append(reinterpret_cast<const char*>(&value), sizeof(value));
}

// The bytes of the value that starts `key`, without any mark after it.
size_t ValueSize(std::string_view key, PhysicalType physical) {
  if (physical == PhysicalType::kInt128) return sizeof(Int128);
  if (physical != PhysicalType::kString) return sizeof(uint64_t);
  return std::ranges::find_if(key, [](char c) { return c == kEndOfValue || c == kMissingValue; }) -
         key.begin();
}

}  // namespace

void EncodeRowKey(std::span<const Vector> parts, size_t row, std::string& key) {
  key.clear();
  for (const Vector& part : parts) {
    switch (part.physical) {
      case PhysicalType::kFloat64: AppendBytes(Canonical(part.numbers[row]), key); continue;
      case PhysicalType::kInt64: AppendBytes(part.integers[row], key); break;
      case PhysicalType::kInt128: AppendBytes(part.huge_integers[row], key); break;
      case PhysicalType::kString: key += (*part.labels)[part.codes[row]];
    }
    key += part.Has(row) ? kEndOfValue : kMissingValue;
  }
}

bool DecodeRowKey(std::string_view key, std::span<const std::shared_ptr<Column>> columns) {
  for (const auto& column : columns) {
    const size_t size = ValueSize(key, column->physical);
    const size_t marked_size = size + !column->is_float();
    if (key.size() < marked_size) return false;
    if (column->is_float()) {
      column->numbers.push_back(LoadAs<double>(key.data()));
    } else if (key[size] != kEndOfValue) {
      column->Push({});
    } else if (column->is_string()) {
      column->PushString(key.substr(0, size));
    } else {
      column->PushInteger(size == sizeof(Int128) ? LoadAs<Int128>(key.data())
                                                 : LoadAs<int64_t>(key.data()));
    }
    key.remove_prefix(marked_size);
  }
  return key.empty();
}

}  // namespace millrace
