#include "core/base/json.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>

#include "absl/base/no_destructor.h"
#include "core/base/padded_buffer.h"
#include "core/base/text/json_scanner.h"
#include "core/base/text/number_text.h"
#include "core/base/text/utf8.h"

namespace millrace {
namespace {

constexpr double kLargestCount = 0x1p53;

// `reached` follows the reading, to say where a fault is.
const char* ReadTree(JsonScanner& scanner, const char* p, int depth, Json& out,
                     const char*& reached) {
  reached = *p == '{' || *p == '[' ? scanner.SkipSpace(p + 1) : p;
  const auto read_item = [&](const char* start, Json& item) {
    const char* end = ReadTree(scanner, start, depth + 1, item, reached);
    if (end == nullptr) return end;
    reached = scanner.SkipSpace(end);
    if (*reached == ',') reached = scanner.SkipSpace(reached + 1);
    return end;
  };
  std::string scratch;
  if (*p == '{') {
    out = Json::Object();
    return scanner.ReadObject(p, depth, [&](JsonToken key, const char* value) {
      Json member;
      value = read_item(value, member);
      out.Add(key.Content(scratch), std::move(member));
      return value;
    });
  }
  if (*p == '[') {
    out = Json::Array();
    return scanner.ReadArray(p, depth, [&](const char* value) {
      Json element;
      value = read_item(value, element);
      out.Push(std::move(element));
      return value;
    });
  }
  const char* end = scanner.SkipValue(p, depth);
  if (end == nullptr) return nullptr;
  const JsonToken token{{p, end}};
  if (token.is_string()) {
    out = token.Content(scratch);
  } else if (*p == 't' || *p == 'f') {
    out = *p == 't';
  } else if (const auto integer = ParseInteger(token.text); integer && token.text != "-0") {
    out = *integer;
  } else {
    out = ParseNumber(token.text).value_or(kMissing);
  }
  return end;
}

// `before` is the text up to the fault.
absl::Status NotJson(std::string_view fault, std::string_view before) {
  const std::string_view line = before.substr(before.rfind('\n') + 1);
  return BadOption("not JSON: ", fault, ", at line ", std::ranges::count(before, '\n') + 1,
                   ", column ", CountCharacters(line) + 1);
}

std::string SpellFloat(double number) {
  if (std::isinf(number)) return number > 0 ? "1e999" : "-1e999";
  // Abseil's formatter would add a thirtieth to the module. This one heeds a locale's decimal mark.
  std::array<char, 32> text{};
  // Without an exponent, a large one would be read back as an integer, and as exact.
  const bool long_digits = std::abs(number) >= kLargestCount && std::abs(number) < 1e17;
  std::snprintf(text.data(), text.size(), long_digits ? "%.16e" : "%.17g", number);
  std::ranges::replace(text, ',', '.');
  return text.data();
}

}  // namespace

absl::StatusOr<Json> Json::Parse(std::string_view text) {
  const PaddedBuffer padded(text);
  const char* end = padded.data() + padded.size();
  if (!IsUtf8(padded.view())) {
    size_t valid = 0;
    while (const size_t length = ValidSequenceLength(text.substr(valid))) valid += length;
    return NotJson("it is not UTF-8", text.substr(0, valid));
  }
  JsonScanner scanner(/*single_line=*/false, /*strict=*/true);
  Json value;
  const char* reached = nullptr;
  const char* p = ReadTree(scanner, scanner.SkipSpace(padded.data()), 0, value, reached);
  if (p == nullptr) return NotJson(scanner.fault(), {padded.data(), reached});
  p = scanner.SkipSpace(p);
  if (p != end) return NotJson("text follows the value", {padded.data(), p});
  return value;
}

Json Json::Array(const std::vector<std::string>& texts) {
  Json array = Array();
  for (const std::string& text : texts) array.Push(text);
  return array;
}

Json Json::Object(std::initializer_list<std::pair<std::string_view, Json>> members) {
  Json object(Kind::kObject);
  for (const auto& [key, value] : members) object.Add(key, value);
  return object;
}

uint64_t Json::count() const {
  const bool whole = number_ >= 0 && number_ <= kLargestCount && number_ == std::floor(number_);
  return whole ? static_cast<uint64_t>(number_) : 0;
}

std::optional<size_t> Json::FindLast(std::string_view key) const {
  for (size_t i = keys_.size(); i-- > 0;) {
    if (keys_[i] == key) return i;
  }
  return std::nullopt;
}

const Json& Json::operator[](std::string_view key) const {
  static const absl::NoDestructor<Json> kNull;
  const std::optional<size_t> index = FindLast(key);
  return index ? items_[*index] : *kNull;
}

void Json::Add(std::string_view key, Json value) {
  keys_.emplace_back(key);
  items_.push_back(std::move(value));
}

void Json::Set(std::string_view key, Json value) {
  if (const std::optional<size_t> index = FindLast(key)) {
    items_[*index] = std::move(value);
  } else {
    Add(key, std::move(value));
  }
}

Json Json::Without(std::initializer_list<std::string_view> keys) const {
  Json rest = Object();
  for (size_t i = 0; i < keys_.size(); ++i) {
    if (std::ranges::find(keys, keys_[i]) == keys.end()) rest.Add(keys_[i], items_[i]);
  }
  return rest;
}

std::string Json::Write() const {
  std::string out;
  Write(out);
  return out;
}

void Json::Write(std::string& out) const {
  switch (kind_) {
    case Kind::kNull: out += "null"; return;
    case Kind::kBool: out += is_true() ? "true" : "false"; return;
    case Kind::kNumber: out += integer_ ? FormatInteger(*integer_) : SpellFloat(number_); return;
    case Kind::kString: AppendJsonString(text_, out); return;
    case Kind::kArray:
    case Kind::kObject: break;
  }
  out += is_object() ? '{' : '[';
  for (size_t i = 0; i < items_.size(); ++i) {
    if (i > 0) out += ',';
    if (is_object()) {
      AppendJsonString(keys_[i], out);
      out += ':';
    }
    items_[i].Write(out);
  }
  out += is_object() ? '}' : ']';
}

void AppendJsonString(std::string_view text, std::string& out) {
  out += '"';
  while (!text.empty()) {
    const char32_t character = TakeCharacter(text);
    if (character == '\n') {
      out += "\\n";
    } else if (IsControl(character)) {
      absl::StrAppend(&out, "\\u", absl::Hex(uint32_t{character}, absl::kZeroPad4));
    } else {
      if (character == '"' || character == '\\') out += '\\';
      AppendUtf8(character, out);
    }
  }
  out += '"';
}

}  // namespace millrace
