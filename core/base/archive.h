// Writes and reads whole structures, such as plans and messages, between copies of one build.
// Nothing that is stored may use it: its bytes follow the declarations.

#pragma once

#include <memory>
#include <optional>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

#include "core/base/json.h"
#include "core/base/status.h"
#include "core/base/wire.h"

// Lists the members of a struct that is not plain bytes. A class can instead have
// Save(WireWriter&) and a static Load(WireReader&).
#define MR_FIELDS(...)                            \
  auto Fields() { return std::tie(__VA_ARGS__); } \
  auto Fields() const { return std::tie(__VA_ARGS__); }

namespace millrace {

template <typename T, template <typename...> typename Template>
inline constexpr bool kIsInstance = false;
template <typename... Arguments, template <typename...> typename Template>
inline constexpr bool kIsInstance<Template<Arguments...>, Template> = true;

void Archive(const absl::Status& status, WireWriter& out);
void Unarchive(WireReader& in, absl::Status& status);
void Archive(const Json& json, WireWriter& out);
void Unarchive(WireReader& in, Json& json);

template <typename T>
void Archive(const T& value, WireWriter& out) {
  if constexpr (Plain<T>) {
    out.Put(value);
  } else if constexpr (std::is_same_v<T, std::string>) {
    out.PutText(value);
  } else if constexpr (kIsInstance<T, std::vector>) {
    out.PutSize(value.size());
    if constexpr (Plain<typename T::value_type>) {
      out.PutArray<typename T::value_type>(value);
    } else {
      for (const auto& element : value) Archive(element, out);
    }
  } else if constexpr (kIsInstance<T, std::optional> || kIsInstance<T, std::shared_ptr>) {
    out.Put(static_cast<bool>(value));
    if (value) Archive(*value, out);
  } else if constexpr (kIsInstance<T, std::variant>) {
    out.PutSize(value.index());
    std::visit([&](const auto& held) { Archive(held, out); }, value);
  } else if constexpr (requires { value.Fields(); }) {
    std::apply([&](const auto&... fields) { (Archive(fields, out), ...); }, value.Fields());
  } else {
    value.Save(out);
  }
}

// `value` must be as it was default-constructed.
template <typename T>
void Unarchive(WireReader& in, T& value) {
  if constexpr (Plain<T>) {
    value = in.Get<T>();
  } else if constexpr (std::is_same_v<T, std::string>) {
    value = in.GetText();
  } else if constexpr (kIsInstance<T, std::vector>) {
    if constexpr (Plain<typename T::value_type>) {
      value = in.GetVector<typename T::value_type>();
    } else {
      for (size_t left = in.GetSize(); left > 0 && in.ok(); --left)
        Unarchive(in, value.emplace_back());
    }
  } else if constexpr (kIsInstance<T, std::optional>) {
    if (in.Get<bool>()) Unarchive(in, value.emplace());
  } else if constexpr (kIsInstance<T, std::shared_ptr>) {
    if (!in.Get<bool>()) return;
    auto made = std::make_shared<std::remove_const_t<typename T::element_type>>();
    Unarchive(in, *made);
    value = std::move(made);
  } else if constexpr (kIsInstance<T, std::variant>) {
    const size_t index = in.GetSize();
    in.Require(index < std::variant_size_v<T>);
    [&]<size_t... kIndices>(std::index_sequence<kIndices...>) {
      ((index == kIndices ? Unarchive(in, value.template emplace<kIndices>()) : void()), ...);
    }(std::make_index_sequence<std::variant_size_v<T>>());
  } else if constexpr (requires { value.Fields(); }) {
    std::apply([&](auto&... fields) { (Unarchive(in, fields), ...); }, value.Fields());
  } else {
    value = T::Load(in);
  }
}

}  // namespace millrace
