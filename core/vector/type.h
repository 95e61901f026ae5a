#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>

#include "core/base/int128.h"

namespace millrace {

// What a column means. kHugeInt is what a sum of integers gives, and what longer ids need.
enum class Type : uint8_t { kNumber, kDate, kBool, kCategory, kText, kInteger, kHugeInt };

// These are stored in journals.
inline constexpr std::array<std::string_view, 7> kTypeNames = {
    "number", "date", "bool", "category", "text", "integer", "hugeint"};

// How its values are held. Dates, in milliseconds, and bools share the kernels of numbers, and
// NaN as their null.
enum class PhysicalType : uint8_t { kFloat64, kInt64, kInt128, kString };

inline std::string_view TypeName(Type type) { return kTypeNames[static_cast<size_t>(type)]; }

// `name` must be one of kTypeNames.
inline Type TypeNamed(std::string_view name) {
  return static_cast<Type>(std::ranges::find(kTypeNames, name) - kTypeNames.begin());
}

inline bool IsString(Type type) { return type == Type::kCategory || type == Type::kText; }
inline bool IsInteger(Type type) { return type == Type::kInteger || type == Type::kHugeInt; }
inline bool IsNumberOrDate(Type type) { return type == Type::kNumber || type == Type::kDate; }
inline bool IsNumeric(Type type) { return IsNumberOrDate(type) || IsInteger(type); }

inline PhysicalType PhysicalTypeOf(Type type) {
  if (IsString(type)) return PhysicalType::kString;
  if (type == Type::kInteger) return PhysicalType::kInt64;
  return type == Type::kHugeInt ? PhysicalType::kInt128 : PhysicalType::kFloat64;
}

}  // namespace millrace
