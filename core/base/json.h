#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "core/base/int128.h"
#include "core/base/status.h"
#include "core/base/word.h"

namespace millrace {

// A JSON tree, for options and replies. Input never passes through one.
// An object keeps its members in order, and an integer of up to 128 bits keeps every digit.
class Json {
 public:
  enum class Kind : uint8_t { kNull, kBool, kNumber, kString, kArray, kObject };

  // Returns BadOption unless `text` is one valid value.
  static absl::StatusOr<Json> Parse(std::string_view text);

  static Json Array() { return Json(Kind::kArray); }
  static Json Array(const std::vector<std::string>& texts);
  static Json Object(std::initializer_list<std::pair<std::string_view, Json>> members = {});

  // NOLINTBEGIN(google-explicit-constructor): values nest as in a literal.
  Json() = default;
  Json(std::string_view text) : kind_(Kind::kString), text_(text) {}
  Json(const std::string& text) : Json(std::string_view(text)) {}
  Json(const char* text) : Json(std::string_view(text)) {}

  // A missing number becomes null.
  template <typename T>
    requires std::is_arithmetic_v<T>
  Json(T value)
      : kind_(std::is_same_v<T, bool> ? Kind::kBool : Kind::kNumber),
        number_(static_cast<double>(value)) {
    if (IsMissing(number_)) kind_ = Kind::kNull;
    if constexpr (std::is_integral_v<T> && !std::is_same_v<T, bool>) integer_ = value;
  }
  Json(Int128 value) : kind_(Kind::kNumber), number_(static_cast<double>(value)), integer_(value) {}
  // NOLINTEND(google-explicit-constructor)

  Kind kind() const { return kind_; }
  bool is_null() const { return kind_ == Kind::kNull; }
  bool is_bool() const { return kind_ == Kind::kBool; }
  bool is_number() const { return kind_ == Kind::kNumber; }
  bool is_string() const { return kind_ == Kind::kString; }
  bool is_array() const { return kind_ == Kind::kArray; }
  bool is_object() const { return kind_ == Kind::kObject; }

  // A value of another kind reads as missing, false or empty.
  double number() const { return number_; }
  bool is_true() const { return is_bool() && number_ != 0; }
  const std::string& text() const { return text_; }

  // Set if it was written with no point or exponent, or was made from an integral type. Only a
  // float64 can be -0, so that is no integer.
  std::optional<Int128> integer() const { return integer_; }

  // The number if it is a whole one from 0 to 2^53, otherwise 0.
  uint64_t count() const;

  // An array's elements or an object's values, and the keys of the latter.
  const std::vector<Json>& items() const { return items_; }
  const std::vector<std::string>& keys() const { return keys_; }

  // The last member with this key, or null.
  const Json& operator[](std::string_view key) const;

  void Push(Json element) { items_.push_back(std::move(element)); }

  // Adds a member without looking for one of the same key.
  void Add(std::string_view key, Json value);

  // Replaces or adds a member.
  void Set(std::string_view key, Json value);

  // This object without the members of these keys.
  Json Without(std::initializer_list<std::string_view> keys) const;

  std::string Write() const;

 private:
  explicit Json(Kind kind) : kind_(kind) {}

  std::optional<size_t> FindLast(std::string_view key) const;
  void Write(std::string& out) const;

  Kind kind_ = Kind::kNull;
  double number_ = kMissing;
  std::optional<Int128> integer_;
  std::string text_;
  std::vector<std::string> keys_;
  std::vector<Json> items_;
};

// Appends `text`, which must be UTF-8, in quotes and with escapes. Controls that
// a terminal would obey are escaped even where JSON allows them.
void AppendJsonString(std::string_view text, std::string& out);

}  // namespace millrace
