#include "core/vector/row_key.h"

#include <algorithm>

namespace millrace {
namespace {

template <typename T>
char* Put(const T& value, char* out) {
  std::memcpy(out, &value, sizeof(value));
  return out + sizeof(value);
}

// In WebAssembly, a copy of unknown length is a call into the runtime.
char* PutText(std::string_view text, char* out) {
  size_t done = 0;
  for (; done + 8 < text.size(); done += 8) Put(LoadWord(text.data() + done), out + done);
  Put(ShortWord(text.substr(done)), out + done);
  return out + text.size();
}

// The bytes of the value that starts `key`, without any mark after it.
size_t ValueSize(std::string_view key, PhysicalType physical) {
  if (physical == PhysicalType::kInt128) return sizeof(Int128);
  if (physical != PhysicalType::kString) return sizeof(uint64_t);
  return std::ranges::find_if(key, [](char c) { return c == kEndOfValue || c == kMissingValue; }) -
         key.begin();
}

}  // namespace

std::string_view RowKeyEncoder::Encode(std::span<const Vector> parts, size_t row) {
  size_t size = 0;
  for (const Vector& part : parts) {
    const std::string_view text = part.is_string() ? (*part.labels)[part.codes[row]] : "";
    if (const size_t most = size + text.size() + sizeof(Int128) + 1; most > buffer_.size())
      buffer_.resize(2 * most);
    char* out = buffer_.data() + size;
    switch (part.physical) {
      case PhysicalType::kFloat64: out = Put(Canonical(part.numbers[row]), out); break;
      case PhysicalType::kInt64: out = Put(part.integers[row], out); break;
      case PhysicalType::kInt128: out = Put(part.huge_integers[row], out); break;
      case PhysicalType::kString: out = PutText(text, out);
    }
    if (!part.is_float()) *out++ = part.Has(row) ? kEndOfValue : kMissingValue;
    size = out - buffer_.data();
  }
  return {buffer_.data(), size};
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
