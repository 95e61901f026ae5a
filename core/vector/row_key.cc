#include "core/vector/row_key.h"

#include <algorithm>
#include <type_traits>
#include <utility>

namespace millrace {
namespace {

template <typename T>
char* Put(const T& value, char* out) {
  std::memcpy(out, &value, sizeof(value));
  return out + sizeof(value);
}

// Writes a row's value, and gives its end. It needs kShortTextBytes of room after that.
template <PhysicalType kPhysical>
ABSL_ATTRIBUTE_ALWAYS_INLINE inline char* PutValue(const Vector& part, size_t row, char* out) {
  if constexpr (kPhysical == PhysicalType::kFloat64) {
    return Put(Canonical(part.numbers[row]), out);
  } else if constexpr (kPhysical == PhysicalType::kString) {
    const std::string_view text = (*part.labels)[part.codes[row]];
    CopyPadded(text, out);
    return Put(part.codes[row] != kMissingCode ? kEndOfValue : kMissingValue, out + text.size());
  } else {
    out = kPhysical == PhysicalType::kInt64 ? Put(part.integers[row], out)
                                            : Put(part.huge_integers[row], out);
    return Put(part.nulls == nullptr || part.nulls[row] == 0 ? kEndOfValue : kMissingValue, out);
  }
}

// Calls `visit` with the part's physical type as a constant.
template <typename Visit>
ABSL_ATTRIBUTE_ALWAYS_INLINE inline void WithPhysicalType(const Vector& part, const Visit& visit) {
  using enum PhysicalType;
  switch (part.physical) {
    case kFloat64: return visit(std::integral_constant<PhysicalType, kFloat64>());
    case kInt64: return visit(std::integral_constant<PhysicalType, kInt64>());
    case kInt128: return visit(std::integral_constant<PhysicalType, kInt128>());
    case kString: return visit(std::integral_constant<PhysicalType, kString>());
  }
}

// That a key needs, apart from its texts.
size_t RoomBesideTexts(std::span<const Vector> parts) {
  size_t room = kShortTextBytes;
  for (const Vector& part : parts) room += 1 + (part.physical == PhysicalType::kInt128 ? 16 : 8);
  return room;
}

size_t TextSize(const Vector& part, size_t row) { return (*part.labels)[part.codes[row]].size(); }

// The bytes of the value that starts `key`, without any mark after it.
size_t ValueSize(std::string_view key, PhysicalType physical) {
  if (physical == PhysicalType::kInt128) return sizeof(Int128);
  if (physical != PhysicalType::kString) return sizeof(uint64_t);
  return std::ranges::find_if(key, [](char c) { return c == kEndOfValue || c == kMissingValue; }) -
         key.begin();
}

}  // namespace

std::string_view RowKeyEncoder::Encode(std::span<const Vector> parts, size_t row) {
  size_t room = RoomBesideTexts(parts);
  for (const Vector& part : parts) room += part.is_string() ? TextSize(part, row) : 0;
  if (room > buffer_.size()) buffer_.resize(2 * room);
  char* out = buffer_.data();
  for (const Vector& part : parts)
    WithPhysicalType(part, [&](auto physical) { out = PutValue<physical()>(part, row, out); });
  return {buffer_.data(), out};
}

// It goes a column at a time, so that its loops have no choice of type in them.
std::span<const std::string_view> RowKeyEncoder::Encode(std::span<const Vector> parts,
                                                        std::span<const uint32_t> rows) {
  ends_.assign(rows.size(), RoomBesideTexts(parts));
  for (const Vector& part : parts) {
    for (size_t i = 0; i < rows.size() && part.is_string(); ++i)
      ends_[i] += TextSize(part, rows[i]);
  }
  size_t room = 0;
  for (size_t& end : ends_) end = std::exchange(room, room + end);
  if (room > buffer_.size()) buffer_.resize(room + (room / 4));

  keys_.resize(rows.size());
  char* const buffer = buffer_.data();
  size_t* const ends = ends_.data();
  std::string_view* const keys = keys_.data();
  for (size_t i = 0; i < rows.size(); ++i) keys[i] = {buffer + ends[i], buffer + ends[i]};
  for (const Vector& part : parts) {
    WithPhysicalType(part, [=](auto physical) {
      for (size_t i = 0; i < rows.size(); ++i)
        ends[i] = PutValue<physical()>(part, rows[i], buffer + ends[i]) - buffer;
    });
  }
  for (size_t i = 0; i < rows.size(); ++i) keys[i] = {keys[i].data(), buffer + ends[i]};
  return keys_;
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
